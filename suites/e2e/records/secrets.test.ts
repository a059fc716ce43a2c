// Plants secrets in all that each command is given, has the code under test print them, and reads every file written.
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { REPORTER_NAMES } from '../../../harness/reporters/index.js'
import { fixture, isomatrix, project } from '../../support/cli.js'
import { addonProject } from '../check/support.js'

const ONE_CALL = ['--workers=1', '--iterations=1', '--repeat=1']
const SOURCES = ['variable', 'url', 'flag', 'config', 'printed', 'daemon', 'data', 'ignored', 'dotenv', 'npmrc']

/** Each secret starts and ends with letters and digits that no encoding of its middle changes. */
function plant(seed) {
  const ends = fc.stringMatching(/^[A-Z]\d[a-z][A-Z]\d[a-z][A-Z]\d[a-z]{2}$/)
  const parts = fc.sample(fc.noBias(fc.tuple(ends, fc.constantFrom('', '+', '=', '-', '%', '_é'), ends)), {
    seed,
    numRuns: SOURCES.length,
  })
  const secrets = Object.fromEntries(SOURCES.map((source, index) => [source, parts[index].join('')]))
  const [name] = fc.sample(fc.constantFrom('CI_JOB_TOKEN', 'PGPASSWORD', 'npm_config__auth', 'stripeApiKey'), {
    seed,
    numRuns: 1,
  })
  const env = { [name]: secrets.variable, DATABASE_URL: `pg://app:${encodeURIComponent(secrets.url)}@db/app` }
  const traces = [
    ...parts.flatMap(([start, , end]) => [start, end]),
    ...Object.values(secrets).map((secret) => Buffer.from(secret).toString('base64').slice(0, 12)),
  ]
  const printing = `const given = [process.env.${name}, process.env.RENAMED, process.env.SERVICE_SECRET,
      decodeURIComponent(new URL(process.env.DATABASE_URL).password), ...process.argv.slice(2)].filter(Boolean)
    const text = given.flatMap((one) => [one, encodeURIComponent(one), btoa(unescape(encodeURIComponent(one)))]).join(' ')
      + ' amqp://guest:' + Buffer.from('${Buffer.from(secrets.printed).toString('hex')}', 'hex') + '@queue'
    for (const descriptor of [1, 2]) require('node:fs').writeSync(descriptor, 'printed ' + text + '\\n')`
  const config = (more) => `export default { ${more}, backends: { b: { env: {
    RENAMED: 'Bearer ' + process.env.${name}, SERVICE_SECRET: '${secrets.config}', DB: process.env.DATABASE_URL } } } }`
  const files = {
    'throws.cjs': `module.exports = (ctx) => { ${printing}
      // A secret lies across the end of the first MiB.
      require('node:fs').writeFileSync(ctx.artifactDir + '/log', ' '.repeat(2 ** 20 - 5) + text)
      throw new Error(text) }`,
    'command.cjs': `${printing}
      const daemon = ['-c', 'sleep 2; :', Buffer.from('${Buffer.from(secrets.daemon).toString('hex')}', 'hex').toString()]
      require('node:child_process').spawn('sh', daemon, { stdio: 'ignore' }).unref()
      process.exitCode = 1`,
    'run.config.mjs': config(
      `workloads: 'throws.cjs', modes: ['serial'], commands: { unit: ['node', 'command.cjs', '--api-key', '${secrets.flag}'] }`,
    ),
  }
  return { secrets, env, traces, printing, files }
}

const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) return filesIn(path)
    return existsSync(path) && statSync(path).isFile() ? [path] : []
  })

/** Runs commands with every reporter. `leaks` reads the files that they have added to the project. */
function watch(cwd, { env, traces }) {
  const before = new Set(filesIn(cwd))
  let count = 0
  return {
    async run([command, ...args], more = {}) {
      const reports = REPORTER_NAMES.flatMap((name) => ['--reporter', `${name}=report-${count}.${name}`])
      const own = `terminal-${count++}.txt`
      const run = await isomatrix([command, ...reports, ...args], {
        cwd,
        env: { ISOMATRIX_CACHE: join(cwd, '.cache'), ...env, ...more },
      })
      if (command !== 'exec') writeFileSync(join(cwd, own), run.stdout + run.stderr)
      return run
    },
    leaks: () =>
      filesIn(cwd)
        .filter((file) => !before.has(file))
        .flatMap((file) => {
          const text = readFileSync(file, 'utf8')
          return traces.filter((trace) => text.includes(trace)).map((trace) => `${trace} in ${file}`)
        }),
    read: (file) => readFileSync(join(cwd, file), 'utf8'),
  }
}

test('run, --resume, report, merge and replay write no secret', async () => {
  const planted = plant(1)
  const cwd = project(planted.files)
  const { run, leaks, read } = watch(cwd, planted)
  const shard = (index) => ['run', '--config=run.config.mjs', ...ONE_CALL, `--shard=${index}/2`, `--out=shard${index}`]
  const needed = { SERVICE_SECRET: planted.secrets.config, SECRET_API_KEY: planted.secrets.flag }
  const runs = [
    await run(shard(1)),
    await run(shard(2)),
    await run([...shard(2), '--resume']),
    await run(['merge', 'shard1', 'shard2', '--out=merged']),
    await run(['report', 'merged']),
    await run(['replay', 'merged', '--out=again'], needed),
  ]
  const refused = await run(['replay', 'merged'])

  expect(leaks()).toEqual([])
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([1, 1, 1, 1, 1, 1])
  const [log] = filesIn(join(cwd, 'again/artifacts'))
  expect(readFileSync(log, 'utf8').slice(2 ** 20 - 6)).toMatch(/^ \*{20,} .* amqp:\/\/guest:\*{20,}@queue$/)
  // The same masks in the same places show that the replay's cells were given the same secrets.
  const printed = (folder) =>
    JSON.parse(read(`${folder}/result.json`)).cells.map(({ stdout }) => stdout.match(/<secret:[^>]*>/g))
  expect(printed('again')).toEqual(printed('merged'))
  expect(printed('again').flat()).toEqual(
    expect.arrayContaining(['<secret:SERVICE_SECRET>', '<secret:SECRET_API_KEY>']),
  )
  expect([refused.exitCode, refused.stderr]).toEqual([
    2,
    expect.stringContaining('Set SERVICE_SECRET, SECRET_API_KEY,'),
  ])
})

test('exec writes no secret, and leaves the output of its command alone', async () => {
  const planted = plant(2)
  const { secrets, files } = planted
  const { run, leaks, read } = watch(project(files), planted)
  const first = await run([
    'exec',
    '--out=first',
    '--',
    'node',
    'command.cjs',
    `--password=${secrets.flag}`,
    secrets.variable,
  ])
  const again = await run(['replay', 'first'], { SECRET_PASSWORD: secrets.flag })

  expect(leaks().filter((leak) => !leak.endsWith('terminal-1.txt'))).toEqual([])
  expect(first.stdout).toContain(`--password=${secrets.flag}`)
  expect(again.stdout).toBe(first.stdout)
  expect(read('first/run.json')).toContain('--password=<secret:SECRET_PASSWORD>')
})

test('a cluster job gets its secrets, and no file of the job has one', async () => {
  const planted = plant(3)
  const cwd = project({
    ...planted.files,
    // It runs the job at once, and keeps a copy of the messages, which the runner removes.
    'bin/sbatch': '#!/bin/sh\nfor script; do :; done\nSLURM_ARRAY_TASK_ID=0 sh "$script"\ncp -r . "$COPY"\necho 7',
    'bin/squeue': '#!/bin/sh',
    'bin/scancel': '#!/bin/sh',
  })
  for (const file of filesIn(join(cwd, 'bin'))) chmodSync(file, 0o755)
  const { run, leaks, read } = watch(cwd, planted)
  const env = { PATH: join(cwd, 'bin') + delimiter + process.env.PATH, COPY: join(cwd, 'copy') }
  const { exitCode } = await run(['run', '--config=run.config.mjs', ...ONE_CALL, '--executor=slurm'], env)

  expect(leaks()).toEqual([])
  expect(exitCode).toBe(1)
  const messages = filesIn(join(cwd, 'copy/job-0')).map((file) => readFileSync(file, 'utf8'))
  expect(messages.join()).toContain('<secret:SECRET_API_KEY:encoded>')
  expect(read('report-0.json')).toContain('<secret:SERVICE_SECRET:encoded>')
})

test('check and scan write no secret, and a reproduction holds no data or ignored file', async () => {
  const planted = plant(4)
  const { secrets, printing } = planted
  const cwd = addonProject('data-race', {
    'package.json': '{ "name": "app", "dependencies": { "addon": "1" } }',
    '.gitignore': 'local.cjs',
    'data.json': JSON.stringify({ signal: 'SIGSEGV', other: secrets.data }),
    'local.cjs': `exports.other = '${secrets.ignored}'; exports.pid = process.pid`,
    'open.cjs': `exports.other = '${secrets.variable}'`,
    'crash.cjs': `require('addon'); require('./open.cjs')
      const [{ signal }, { pid }] = [require('./data.json'), require('./local.cjs')]
      module.exports = () => { ${printing}
        if (!require('node:worker_threads').isMainThread) process.kill(pid, signal) }`,
    'isomatrix.config.mjs': "export default { packages: { addon: ['crash.cjs'] } }",
  })
  await execa('git', ['init'], { cwd })
  const { run, leaks, read } = watch(cwd, planted)
  const flags = ['--mode=threads', ...ONE_CALL]
  const check = await run(['check', 'addon', 'crash.cjs', ...flags, '--out=checked'])
  const scan = await run(['scan', '--mode=threads', '--repeat=1', '--record=known.json'])

  expect(leaks()).toEqual([])
  expect([check.exitCode, scan.exitCode, read('known.json')]).toEqual([1, 1, expect.stringContaining('SIGSEGV')])
  expect(read('report-1.json')).toContain('printed <secret:')
  const { file, failures, runs } = JSON.parse(read('report-0.json')).check.findings[0].reproduction
  expect(failures).toBe(runs)
  expect(read(`checked/${file}`)).toMatch(
    /holds the code of: crash.cjs, open.cjs\n.*does not hold them: data.json, local.cjs\n/,
  )
  const script = await execa('node', [join('checked', file)], { cwd, env: planted.env, reject: false })
  expect(script.signal).toBe('SIGSEGV')
})

test('what tests read from .env and .npmrc is masked, and a replay takes it from there', async () => {
  const planted = plant(6)
  const { dotenv, npmrc } = planted.secrets
  const cwd = project({
    'package.json': '{}',
    '.env': `DB_PASSWORD=other-one`,
    '.env.test': `MODE=test\rDB_PASSWORD="${dotenv}"\r`,
    '.npmrc': `//127.0.0.1:1/:_authToken=${npmrc}\r\n`,
    'web/isomatrix.config.json': JSON.stringify({ commands: { unit: ['node', 'test.cjs', dotenv] } }),
    'web/test.cjs': `console.log(process.argv[2], require('fs').readFileSync('../.npmrc', 'utf8').slice(26)); process.exit(1)`,
  })
  const { run, leaks, read } = watch(join(cwd, 'web'), planted)
  await run(['run', '--repeat=1', '--out=first'])
  await run(['replay', 'first'])

  expect(leaks()).toEqual([])
  for (const report of ['report-0.json', 'report-1.json'])
    expect(read(report)).toContain('<secret:DB_PASSWORD_2> <secret:_authToken>')
})

test('reports of records that 0.1.0 left unmasked have no secret', async () => {
  const planted = plant(5)
  const { flag, variable, data } = planted.secrets
  const cwd = project()
  await isomatrix(['exec', '--out=exec', '--', 'sh', '-c', 'kill -SEGV $$', '--password=ONE', 'TWO'], { cwd })
  const header = join(cwd, 'exec/run.json')
  const unmasked = readFileSync(header, 'utf8').replaceAll('<secret:SECRET_PASSWORD>', flag)
  writeFileSync(header, unmasked.replaceAll('"TWO"', `"${variable}"`))
  cpSync(fixture('records/release-0.1'), cwd, { recursive: true })
  const shard = join(cwd, 'shard-2/result.json')
  writeFileSync(shard, readFileSync(shard, 'utf8').replaceAll('no luck', variable))
  appendFileSync(join(cwd, 'check/reproductions/unloaded-code.cjs'), `const inlined = { other: '${data}' }`)
  const { run, leaks, read } = watch(cwd, planted)
  await run(['report', 'exec'])
  await run(['report', 'check'])
  await run(['merge', 'shard-1', 'shard-2', '--out=whole'])

  expect(leaks()).toEqual([])
  expect(read('report-0.markdown')).toMatch(/--password=<secret:SECRET_PASSWORD>' '<secret:\w+>/)
  expect(read('report-1.markdown')).toContain('Read it before you share it')
  expect(read('report-2.markdown')).toContain('<secret:')
})
