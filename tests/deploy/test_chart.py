import json
import tomllib
from base64 import b64decode
from collections import defaultdict

import pytest
import yaml
from fastapi.routing import iter_route_contexts

from splitjudge.api.app import open_app
from splitjudge.local.kafka import Kafka
from splitjudge.schemas.fields import MAX_REQUEST_BYTES
from splitjudge.schemas.settings import Settings, load_settings
from splitjudge.schemas.topics import INPUT_TOPICS
from tests.deploy.tools import CHART, EVERYTHING, ROOT, pods, render, run, variables_of
from tests.stack import settings_of

pytestmark = pytest.mark.slow

ANY_SECRET = defaultdict(lambda: defaultdict(lambda: "https://secret"))


@pytest.fixture(scope="module")
def everything():
    return render("--values", EVERYTHING)


def test_the_chart_lints_and_has_the_projects_version():
    run("helm", "lint", "--strict", CHART, "--values", EVERYTHING)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_every_variable_is_a_setting_and_arrives_unchanged(everything, monkeypatch):
    known = {f"SPLITJUDGE_{name.upper()}" for name in Settings.model_fields} | {"PGSSLROOTCERT"}
    for pod in pods(everything).values():
        assert set(variables_of(pod, ANY_SECRET)) <= known
    for name, value in variables_of(pods(everything)["worker"], ANY_SECRET).items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert [each.pattern for each in settings.mask_patterns] == [r"\$$(\d+)$"]
    assert settings.judge_backlog == 2_000_000
    assert settings.judge_parameters == {"temperature": 0}
    assert settings.replication_factor == 3
    assert (settings.host, settings.kafka_username) == ("::", "splitjudge")
    assert settings.url == "https://splitjudge.example.com"


@pytest.mark.parametrize("most", [None, 1000, 200_000_000, "200000000"])
def test_the_ingress_lets_the_largest_request_through(most):
    values = {"settings": {"OTLP_REQUEST_BYTES": most}} if most else {}
    objects = render("--values", EVERYTHING, values=values)
    annotations = objects["Ingress", "splitjudge"]["metadata"]["annotations"]
    size = int(annotations["nginx.ingress.kubernetes.io/proxy-body-size"].removesuffix("m"))
    given = variables_of(pods(objects)["serve"], ANY_SECRET).get("SPLITJUDGE_OTLP_REQUEST_BYTES")
    assert given == (most and str(most))
    largest = max(MAX_REQUEST_BYTES, int(most or Settings().otlp_request_bytes))
    assert 0 <= size * 2**20 - largest < 2**20


async def test_the_ingress_publishes_every_route_but_the_metrics(everything, new_environment):
    [rule] = everything["Ingress", "splitjudge"]["spec"]["rules"]
    published = {each["path"]: each["pathType"] for each in rule["http"]["paths"]}
    with new_environment(kafka=False, tables=True) as variables:
        async with open_app(settings_of(variables)) as app:
            routes = [each.path for each in iter_route_contexts(app.routes)]
    assert {*published, "/metrics"} == {f"/{path.split('/')[1]}" for path in routes}
    assert (published["/"], "/metrics" in published) == ("Exact", False)


def test_the_webhooks_url_stands_in_no_pod(everything):
    assert "private-token" not in json.dumps(list(everything.values()))
    data = everything["Secret", "splitjudge-webhook"]["data"]
    secrets = ANY_SECRET | {"splitjudge-webhook": {"url": b64decode(data["url"]).decode()}}
    url = variables_of(pods(everything)["worker"], secrets)["SPLITJUDGE_WEBHOOK_URL"]
    assert url == "https://hooks.example.com/T0/private-token"

    own = render("--set=secrets.webhookUrl.name=mine")
    secrets = ANY_SECRET | {"mine": {"webhook-url": url}}
    assert variables_of(pods(own)["worker"], secrets)["SPLITJUDGE_WEBHOOK_URL"] == url
    assert "Secret" not in {kind for kind, _ in own}


@pytest.mark.parametrize(
    ("mechanism", "values", "parameters"),
    [
        (
            "AWS_MSK_IAM",
            ["settings.KAFKA_AWS_REGION=eu-west-1"],
            {"saslTokenProvider", "awsRegion"},
        ),
        (
            "OAUTHBEARER",
            [
                "kafka.username=id,secrets.kafkaPassword.name=s",
                "settings.KAFKA_OAUTH_TOKEN_URL=https://login.example",
            ],
            {"username", "password", "oauthTokenEndpointUri"},
        ),
    ],
)
def test_keda_is_given_what_a_token_needs(mechanism, values, parameters):
    shared = f"kafka.securityProtocol=SASL_SSL,kafka.saslMechanism={mechanism}"
    objects = render("--set", ",".join([shared, "worker.autoscaling.enabled=true", *values]))
    given = objects["ScaledObject", "splitjudge-worker"]["spec"]["triggers"][0]["metadata"]
    login = objects["TriggerAuthentication", "splitjudge-kafka"]["spec"]
    references = login.get("env", []) + login.get("secretTargetRef", [])
    assert given["sasl"] == "oauthbearer"
    assert parameters <= {*given, *(each["parameter"] for each in references)}
    variables = variables_of(pods(objects)["worker"], ANY_SECRET)
    assert all(each["name"] in variables for each in login.get("env", []))


def test_a_secret_reaches_only_the_roles_that_use_it(everything):
    def holders(name):
        found = pods(everything).items()
        return {role for role, pod in found if name in variables_of(pod, ANY_SECRET)}

    assert holders("SPLITJUDGE_ADMIN_KEY") == holders("SPLITJUDGE_OIDC_CLIENT_SECRET") == {"serve"}
    assert holders("SPLITJUDGE_JUDGE_API_KEY") == {"judge", "serve"}
    assert holders("SPLITJUDGE_EMBEDDING_API_KEY") == {"judge", "serve"}
    assert holders("SPLITJUDGE_WEBHOOK_SECRET") == holders("SPLITJUDGE_WEBHOOK_URL") == {"worker"}


def test_by_default_no_partitions_are_raised_and_no_unready_pod_blocks_a_drain():
    objects = render("--set=worker.autoscaling.enabled=true,settings.SCHEMA_REGISTRY_URL=http://r")
    assert "SPLITJUDGE_PARTITIONS" not in variables_of(pods(objects)["migrate"], ANY_SECRET)
    assert objects["ScaledObject", "splitjudge-worker"]["spec"]["maxReplicaCount"] == 12
    budget = objects["PodDisruptionBudget", "splitjudge-judge"]["spec"]
    assert budget["unhealthyPodEvictionPolicy"] == "AlwaysAllow"


def test_a_pod_takes_sidecars_labels_and_spreading_and_the_hook_can_go(everything):
    worker = pods(everything)["worker"]
    selector = everything["StatefulSet", "splitjudge-worker"]["spec"]["selector"]
    assert (selector["matchLabels"] | {"team": "ml"}).items() <= worker["metadata"][
        "labels"
    ].items()
    assert worker["spec"]["topologySpreadConstraints"][0]["labelSelector"] == selector
    started = [(c["name"], c.get("restartPolicy")) for c in worker["spec"]["initContainers"]]
    assert started == [("proxy", "Always"), ("prepare", None)]
    job = render("--set=migrate.hook=false")["Job", "splitjudge-migrate"]
    assert "annotations" not in job["metadata"]
    assert "migrate" not in pods(render("--set=migrate.enabled=false"))


def test_containers_are_read_only_and_outlast_the_drain(everything):
    for pod in pods(everything).values():
        assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
        drain = int(variables_of(pod, ANY_SECRET)["SPLITJUDGE_DRAIN_SECONDS"])
        assert pod["spec"]["terminationGracePeriodSeconds"] > drain + 5


def test_workers_scale_on_every_input_topic_up_to_the_partitions(everything):
    scaler = everything["ScaledObject", "splitjudge-worker"]["spec"]
    assert scaler["maxReplicaCount"] == 6
    assert [trigger["metadata"]["topic"] for trigger in scaler["triggers"]] == [
        topic.under("splitjudge") for topic in INPUT_TOPICS
    ]


@pytest.mark.parametrize("role", ["worker", "judge"])
def test_a_scaler_refers_to_objects_of_the_release(everything, role):
    scaler = everything["ScaledObject", f"splitjudge-{role}"]["spec"]
    target = everything[scaler["scaleTargetRef"]["kind"], scaler["scaleTargetRef"]["name"]]
    assert "replicas" not in target["spec"]
    for trigger in scaler["triggers"]:
        assert ("TriggerAuthentication", trigger["authenticationRef"]["name"]) in everything


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("worker.replicaCount=3", "replicaCount"),
        ("kafka.partitions=0", "partitions"),
        ("kafka.securityProtocol=TLS", "securityProtocol"),
        ("kafka.securityProtocol=SASL_SSL", "secrets.kafkaUsername.name"),
        ("secrets.databaseUrl.name=", "databaseUrl"),
        ("settings.PARTITIONS=3", "settings.PARTITIONS"),
        ("settings.SCHEMA_REGISTRY_URL=https://key:secret@r", "settings.SCHEMA_REGISTRY_URL"),
        ("settings.DATABASE_URL=x", "settings.DATABASE_URL"),
        ("settings.SPLITJUDGE_JUDGE_MODEL=x", "SPLITJUDGE_JUDGE_MODEL"),
        ("settings.WEBHOOK_URL=https://a,secrets.webhookUrl.name=b", "not both"),
        ("worker.autoscaling.minReplicas=0", "minReplicas"),
        ("ingress.enabled=true", "ingress.host"),
    ],
)
def test_a_wrong_value_is_refused_by_name(setting, named):
    result = run("helm", "template", CHART, "--set", setting, check=False)
    assert result.returncode != 0
    assert named in result.stderr


def test_compose_passes_every_setting_on():
    shell = {f"SPLITJUDGE_{name.upper()}": '["\\\\d"]' for name in Settings.model_fields}
    file, password = ROOT / "deploy" / "compose.yaml", {"POSTGRES_PASSWORD": "p"}
    printed = run("docker-compose", "-f", file, "config", variables=shell | password).stdout
    assert "OPENAI_API_KEY" in yaml.safe_load(printed)["services"]["judge"]["environment"]
    its_own = {f"SPLITJUDGE_{name}" for name in ("KAFKA_BROKERS", "DATABASE_URL", "HOST")}
    serves = {name for name in shell if name.startswith(("SPLITJUDGE_ADMIN", "SPLITJUDGE_OIDC"))}
    for role in ("migrate", "worker", "judge", "serve"):
        service = yaml.safe_load(printed)["services"][role]
        assert service["command"][0] == role
        assert set(service["environment"]) <= {*shell, "PGPASSWORD", "OPENAI_API_KEY"}
        withheld = {name for name, _ in shell.items() - service["environment"].items()}
        assert withheld == its_own | (set() if role == "serve" else serves)


def test_composes_kafka_asks_for_a_password_as_that_of_up_does(tmp_path):
    file = ROOT / "deploy" / "compose.yaml"
    shell = dict.fromkeys(("POSTGRES_PASSWORD", "SPLITJUDGE_ADMIN_KEY"), "p")
    assert run("docker-compose", "-f", file, "config", variables=shell, check=False).returncode
    shell["SPLITJUDGE_KAFKA_PASSWORD"] = "word"
    printed = run("docker-compose", "-f", file, "config", variables=shell).stdout
    services, ours = yaml.safe_load(printed)["services"], Kafka(tmp_path, password="word")
    for name, value in ours.login.items():
        assert services["worker"]["environment"][f"SPLITJUDGE_{name}"] == value
    for name, value in ours._properties.items():
        if "sasl" in name or "security" in name:
            assert (
                services["kafka"]["environment"][f"KAFKA_{name.upper().replace('.', '_')}"] == value
            )
