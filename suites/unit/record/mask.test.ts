import { inspect } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { commandName } from '../../../harness/host/command-name.js'
import { createMask } from '../../../harness/record/secrets/mask.js'
import { restoreSecrets } from '../../../harness/record/secrets/restore.js'
import { findMismatches } from '../../../harness/verdict/compare.js'

const SEEDED = { seed: 1, numRuns: 100 }
const cellWith = (env, argv = []) => ({
  id: 'sqlite/threads/hashing',
  backend: { env },
  command: { argv },
  workload: { file: '/project/hashing.cjs' },
  runtime: { path: '/usr/bin/node', label: 'node 20' },
})
const secrets = fc
  .tuple(fc.stringMatching(/^[A-Za-z\d]{8,20}$/), fc.stringMatching(/^["'\\/+=&%@:é $]{0,4}$/), fc.uuid())
  .map((parts) => parts.join(''))
const base64 = (text) => Buffer.from(text).toString('base64')

test.each([
  ['postgres://app:hunter2@db/x', 'postgres://app:<secret>@db/x'],
  ['redis://:p@ss@cache:6379', 'redis://:<secret>@cache:6379'],
  ['git+https://ghp_0123456789@host/a.git', 'git+https://<secret>@host/a.git'],
  ['GET /a?page=2&api_key=abc1&b=1', 'GET /a?page=2&api_key=<secret>&b=1'],
  ['tool --password=abc --db-pass "a b" --token xyz', 'tool --password=<secret> --db-pass "<secret>" --token <secret>'],
  ['PGPASSWORD=abc psql', 'PGPASSWORD=<secret> psql'],
  ['//host/:_authToken=abcd', '//host/:_authToken=<secret>'],
  [`{ clientSecret: 'abc', "dbPassword":"d\\"e" }`, `{ clientSecret: '<secret>', "dbPassword":"<secret>" }`],
  ['Authorization: Bearer abc.def\nAccept: */*', 'Authorization: Bearer <secret>\nAccept: */*'],
  ["{ password: \x1b[32m'abc'\x1b[39m }", "{ password: '<secret>' }"],
  [String.raw`"body":"{\"password\":\"abc\",\"a\":1}"`, String.raw`"body":"{\"password\":\"<secret>\",\"a\":1}"`],
  ["Map(1) { 'apiKey' => 'abc' }", "Map(1) { 'apiKey' => '<secret>' }"],
  ['Login { password: Some("abc") }', 'Login { password: Some("<secret>") }'],
  ["spawnargs: [\n  '--token',\n  'abc' ]", "spawnargs: [\n  '--token',\n  '<secret>' ]"],
  ["is { token: 'abc…", "is { token: '<secret>…"],
  ["'pg://app:abc'... 9 more characters", "'pg://app:<secret>'... 9 more characters"],
])('%j labels its secret', (text, masked) => {
  expect(createMask({}, {}).output(text)).toBe(masked)
})

test.each([
  'ssh://git@host/a.git file:///a/node_modules/@scope/b http://host:80/a@b',
  "SyntaxError: Unexpected token: ')'",
  'jest --pass-with-no-tests a.js --no-auth b.js --max-tokens 100 --tokenizer=word --token-file=t',
  "{ key: 'name' } key=name bypass=all GIT_AUTHOR_NAME=someone",
  'tool --password="$DB_PASS" --key ./a.pem --auth=false',
])('%j has no secret', (text) => {
  expect(createMask({}, {}).output(text)).toBe(text)
})

test.each([
  '1',
  'true',
  'main',
  'crashed',
  'threads',
  'sqlite',
  'hashing',
  'teardown',
  'SIGSEGV',
  'bcrypt',
  '/tmp/none/a',
])('a secret-looking variable set to %j leaves the facts of a result alone', (value) => {
  const result = {
    id: 'sqlite/threads/hashing',
    ...{ outcome: 'crashed', mode: 'threads', phase: 'teardown', signal: 'SIGSEGV', kind: 'main', package: 'bcrypt' },
    outcomes: { crashed: 1, teardown: 2 },
    binaries: ['/tmp/none/a/node_modules/bcrypt/a.node'],
    message: 'Worker 1 crashed in main: true',
  }
  expect(createMask({ cells: [cellWith({})] }, { API_TOKEN: value }).output(result)).toEqual(result)
})

test('a password that is a plain word is masked in output, and once only', () => {
  const mask = createMask({}, { DB_PASSWORD: 'secret', PIN_PASS: 'hunter2' })
  const masked = mask.output({ stdout: 'hunter2', stderr: 'a secret, secretary, \x1b[31mhunter2' })
  const stderr = 'a <secret:DB_PASSWORD>, secretary, \x1b[31m<secret:PIN_PASS>'
  expect([masked, mask.output(masked)]).toEqual(Array(2).fill({ stdout: '<secret:PIN_PASS>', stderr }))
})

test('a secret is masked however it is spelled', () => {
  const spellings = [
    ...[String, JSON.stringify, inspect, encodeURIComponent, base64],
    ...[(text) => base64(`a:${text}`), (text) => base64(`abc:${text}!`), (text) => Buffer.from(text).toString('hex')],
  ]
  fc.assert(
    fc.property(secrets, fc.constantFrom(...spellings), (secret, spell) => {
      const masked = createMask({}, { MY_TOKEN: secret }).output(`[${spell(secret)}]`)
      expect(masked).toMatch(/^\[.{0,6}<secret:MY_TOKEN(:url|:encoded)?>.{0,5}\]$/)
    }),
    SEEDED,
  )
})

test('at most two characters of a secret are left on each side of a cut', () => {
  fc.assert(
    fc.property(secrets, fc.nat(43), fc.nat(43), (secret, head, tail) => {
      const text = `a|${secret.slice(0, head)}\n[… 9 bytes cut …]\n${secret.slice(secret.length - tail)}|b`
      const left = createMask({}, { MY_TOKEN: secret })
        .output(text)
        .replace(/<secret.*?>/g, '')
      expect(left).toMatch(/^a\|.{0,2}\n\[… 9 bytes cut …\]\n.{0,2}\|b$/)
    }),
    SEEDED,
  )
})

test('the start of a secret is masked where no cut is marked, and so is each line of a key', () => {
  const env = { A_TOKEN: 'x1Y2z3x4Y5z6x7Y8z9', SSH_KEY: 'BEGIN\nAAAAbbbbCCCCddddEEEE\nffffGGGGhhhhIIIIjjjj\nEND' }
  expect(createMask({}, env).output('got x1Y2z3x4Y5z6x7, > ffffGGGGhhhhIIIIjjjj')).toBe(
    'got <secret:A_TOKEN:part>, > <secret:SSH_KEY:part>',
  )
})

test('a secret is masked where a diff colours a part of it', () => {
  const diff = '\x1b[31mx1Y2z3\x1b[39mx4Y5z6\x1b[32mx7Y8z9\x1b[39m'
  expect(createMask({}, { A_TOKEN: 'x1Y2z3x4Y5z6x7Y8z9' }).output(diff)).toBe('<secret:A_TOKEN>')
})

test('a wrong value that is cut short shows no start of a secret', () => {
  const mask = createMask({}, { A_TOKEN: 'x1Y2z3x4Y5z6' })
  for (let length = 40; length < 80; length++) {
    const [mismatch] = findMismatches(['a'.repeat(80), 'b'.repeat(length), 'x1Y2z3x4Y5z6'], null, null)
    expect(mask.output(mismatch.describe())).not.toContain('x1Y')
  }
})

test('source loses the keys that it labels, and stays valid', () => {
  const kept = `hash({ password: 'secret', salt: '$2b$05$abcdefghijklmnopqrstuu' }); log("token: " + token + "!")`
  const source = (key, password) => `const apiKey = '${key}'; open({ password: "${password}" }); ${kept}`
  expect(createMask({}, { DB_PASS: 'hunter2' }).source(source('rk_9fQ2mZp71LxV04bT', 'hunter2'))).toBe(
    source('<secret>', '<secret:DB_PASS>'),
  )
})

test('a file keeps its length and its other bytes', () => {
  const file = (text) => Buffer.concat([Buffer.from('\0://\xff:\x01\xc8@', 'latin1'), Buffer.from(text)])
  const bytes = file('é x1Y2z3é hunter2 pg://a:b1@db {"token":"word"}')
  createMask({}, { A_TOKEN: 'x1Y2z3é', DB_PASS: 'hunter2' }).bytes(bytes)
  expect(bytes).toEqual(file('é ******** ******* pg://a:**@db {"token":"word"}'))
})

test('a masked cell is made whole again from the variables that it names', () => {
  fc.assert(
    fc.property(secrets, secrets, fc.constantFrom('test', 'a b c', 'hunter2'), (token, literal, weak) => {
      const env = {
        AUTH: `Bearer ${token}`,
        DB: `pg://app:${encodeURIComponent(token)}@db`,
        DB_PASSWORD: `x${literal}`,
      }
      const cell = cellWith(env, ['tool', '--password', weak, `--as=${token}`])
      const masked = createMask({ cells: [cell] }, { API_TOKEN: token }).input(cell)
      const needed = { API_TOKEN: token, DB_PASSWORD: `x${literal}`, SECRET_PASSWORD: weak }
      expect(restoreSecrets(masked, {}).unset).toEqual(Object.keys(needed))
      expect(restoreSecrets(masked, needed)).toEqual({ data: cell, unset: [], lost: [] })
    }),
    SEEDED,
  )
})

test.each([
  [['/usr/bin/node', '-r', './hook.js', '--a=b.js', '/my app/server.js', '-p', 'pw'], 'node server.js'],
  [['/my tools/node', '/app/node_modules/.bin/vitest', 'run'], 'node vitest'],
  [['sh', '-c', 'mysql -ppw; ./a.sh', 'b.sh'], 'sh'],
  [['curl', 'https://user:pw@host/a.js'], 'curl'],
  [['npm exec tool https://host/pw', '', ''], 'npm'],
  [['worker pw/pw', 'a'], 'worker'],
  [[''], ''],
])('the process %j is known as %j', (argv, name) => {
  expect(commandName(argv)).toBe(name)
})
