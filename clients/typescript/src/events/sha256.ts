/** SHA-256 (FIPS 180-4). The platform's own is asynchronous, and an id is needed at once. */

type Words = [number, number, number, number, number, number, number, number];

const PRIMES: number[] = [];
for (let number = 2; PRIMES.length < 64; number++) {
  if (PRIMES.every((prime) => number % prime)) PRIMES.push(number);
}

const fraction = (root: number) => ((root % 1) * 2 ** 32) | 0;
const rotated = (word: number, bits: number) => (word >>> bits) | (word << (32 - bits));

const START = PRIMES.slice(0, 8).map(Math.sqrt).map(fraction) as Words;
const ROUNDS = PRIMES.map(Math.cbrt).map(fraction);

export function sha256(text: string): string {
  const bytes = digest(new TextEncoder().encode(text));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function digest(bytes: Uint8Array): Uint8Array {
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  const view = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(bytes.length * 8));
  let state = START;
  for (let at = 0; at < padded.length; at += 64) {
    const mixed = mix(state, padded.subarray(at, at + 64));
    state = state.map((word, index) => (word + (mixed[index] as number)) | 0) as Words;
  }
  return Uint8Array.from(state.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]));
}

function mix([a, b, c, d, e, f, g, h]: Words, block: Uint8Array): Words {
  const schedule = new DataView(new ArrayBuffer(256));
  new Uint8Array(schedule.buffer).set(block);
  for (const [round, constant] of ROUNDS.entries()) {
    const back = (rounds: number) => schedule.getInt32((round - rounds) * 4);
    if (round >= 16) {
      const far = rotated(back(15), 7) ^ rotated(back(15), 18) ^ (back(15) >>> 3);
      const near = rotated(back(2), 17) ^ rotated(back(2), 19) ^ (back(2) >>> 10);
      schedule.setInt32(round * 4, back(16) + far + back(7) + near);
    }
    const choice = (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) + ((e & f) ^ (~e & g));
    const majority = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + ((a & b) | (c & (a | b)));
    const sum = h + choice + constant + back(0);
    [a, b, c, d, e, f, g, h] = [(sum + majority) | 0, a, b, c, (d + sum) | 0, e, f, g];
  }
  return [a, b, c, d, e, f, g, h];
}
