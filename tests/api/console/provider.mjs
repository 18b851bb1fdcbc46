// A certified OpenID provider, and a proxy that ends TLS in front of the console. Both on loopback.
// A person signs in as "name group group…". Some names make the provider spoil their ID token.
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { pem, modules, secret } = JSON.parse(process.argv[2]);
const { Provider } = await import(createRequire(`${modules}/`).resolve("oidc-provider"));
const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const [key, otherKey] = [newKey(), newKey()];

async function listen(host) {
  const server = createServer({ key: readFileSync(pem), cert: readFileSync(pem) });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return [server, `https://${host}:${server.address().port}`];
}
const [[own, issuer], [proxy, site]] = [await listen("localhost"), await listen("127.0.0.1")];

const provider = new Provider(issuer, {
  clients: [{ client_id: "console", client_secret: secret, redirect_uris: [`${site}/login/callback`] }],
  jwks: { keys: [key.export({ format: "jwk" })] },
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount(_, sub) {
    const [name, ...groups] = sub.split(" ");
    const claims = { sub, groups, email: `${name}@example.com`, email_verified: name !== "unverified" };
    return { accountId: sub, claims: () => claims };
  },
});

const SPOILT = {
  issuer: { iss: "https://localhost/other" },
  audience: { aud: "other" },
  nonce: { nonce: "other" },
  "no-nonce": { nonce: undefined },
  expired: { exp: Math.floor(Date.now() / 1000) - 60 },
  overage: { _claim_names: { groups: "src1" } },
  // As Entra and Keycloak give them.
  "in-token": { groups: ["from-token"], email: "in-token@example.com" },
  signature: {},
  unsigned: {},
};
const encoded = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");

provider.use(async (context, next) => {
  if (context.path.startsWith("/interaction/")) {
    const accountId = context.query.who;
    if (!accountId) return (context.body = "<form><label>Who <input name=who></label></form>");
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid email groups");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return context.redirect(await provider.interactionResult(context.req, context.res, result));
  }
  await next();
  if (!context.body?.id_token) return;
  const [header, claims] = context.body.id_token.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const name = claims.sub.split(" ")[0];
  if (!(name in SPOILT)) return;
  const signed = `${encoded(name === "unsigned" ? { alg: "none" } : header)}.${encoded({ ...claims, ...SPOILT[name] })}`;
  const signature = sign("sha256", Buffer.from(signed), name === "signature" ? otherKey : key);
  context.body.id_token = `${signed}.${name === "unsigned" ? "" : signature.toString("base64url")}`;
});
own.on("request", provider.callback());
console.log(JSON.stringify({ issuer, site }));

// The server can start only once the issuer is known. Its address then comes on a line.
for await (const server of createInterface(process.stdin)) {
  proxy.on("request", (asked, answer) => {
    const options = { method: asked.method, headers: { ...asked.headers, "x-forwarded-proto": "https" } };
    const onward = request(server + asked.url, options, (given) => given.pipe(answer.writeHead(given.statusCode, given.headers)));
    asked.pipe(onward);
  });
}
process.exit();
