// The guarded heap on faults in published packages, under real test runners, and on each Node.
import { realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { fetchNode, NODE_MAJORS } from '../../scripts/lib/node-versions.mjs'
import { callOf, EVERY_CALL, execGuarded, FAULTS, findingFor, requireOf, testFaults } from '../e2e/exec/guarded-heap.js'
import { JEST, vitestIn } from '../e2e/exec/stress.js'
import { project, ROOT } from '../support/cli.js'

const RUNS = 10

const setXattr = (value) => `const file = 'file'
require('node:fs').writeFileSync(file, '')
import('fs-xattr').then(({ setAttribute }) => setAttribute(file, 'user.note', ${value}).catch((error) => {
  if (error.code !== 'ENOTSUP') throw error
}))`

/** No script forces a collection. The right answers are model-labelled, from each package's own fix or report. */
const CASES = [
  {
    name: '@napi-rs/canvas',
    version: '1.0.5',
    clean: { version: '1.0.6' },
    script: `const { createCanvas } = require('@napi-rs/canvas')
function picture(colour) {
  const canvas = createCanvas(400, 300)
  Object.assign(canvas.getContext('2d'), { fillStyle: colour }).fillRect(0, 0, 200, 100)
  return canvas.encode('png')
}
for (const colour of ['red', 'green']) picture(colour)`,
    line: 5,
    code: 'collected-while-in-use',
    evidence: /freed block .* was (read|used) in .*skia.* on thread \d+\. It was freed after a garbage collection/,
  },
  {
    name: 'lmdb',
    version: '3.2.0',
    clean: { version: '3.2.2' },
    script: `const db = require('lmdb').open({ path: 'store' })
const tally = () => new Int32Array(db.getUserSharedBuffer('tally', new ArrayBuffer(256)))
async function main() {
  for (const key of ['a', 'b', 'c', 'd']) await db.put(key, Atomics.add(tally(), 0, 1))
  await db.close()
}
main()`,
    line: 2,
    code: 'collected-while-in-use',
    evidence: /freed Buffer of 256 bytes was \w+ in Node.* last taken in .*getUserSharedBuffer.* garbage collection/,
  },
  {
    name: 'fs-xattr',
    version: '0.4.0',
    isBuilt: true,
    // No version has a fix. A caller can keep the Buffer.
    clean: { script: setXattr("(globalThis.kept = Buffer.from('a note'))") },
    script: setXattr("'a note'"),
    line: 3,
    code: 'collected-while-in-use',
    evidence: /^setxattr\(\) was given a freed Buffer of 6 bytes in .*xattr_set_execute, on thread \d+/,
  },
  {
    name: '@node-rs/crc32',
    version: '1.5.1',
    clean: { version: '1.10.6' },
    script: `const { crc32c } = require('@node-rs/crc32')
for (let frame = 0; frame < 2000; frame++) crc32c(Buffer.alloc(512, frame))`,
    line: 2,
    code: 'leak-per-call',
    evidence: /^Nothing points to what (1\d{3}|2000) calls made in .*crc32/,
  },
]

async function execRepeatedly({ name, version, script, isBuilt = false }) {
  const installed = await installInCache([{ name, version }], { allowScripts: isBuilt })
  const manifest = JSON.stringify({ name: 'app', dependencies: { [name]: version } })
  const cwd = realpathSync(project({ 'package.json': manifest, 'app.cjs': script }))
  symlinkSync(join(installed, 'node_modules'), join(cwd, 'node_modules'))
  return execGuarded(['node', 'app.cjs'], cwd, ['--repeat', `${RUNS}`])
}

describe.for(CASES)('$name $version', (entry) => {
  const { name, version, line, code, evidence, clean } = entry

  test('is found and explained in every run', async () => {
    const { findings, exitCode } = await execRepeatedly(entry)
    expect(findings).toMatchObject([
      {
        count: RUNS,
        culprit: { package: name, version },
        cause: { code, suspected: false, evidence: expect.stringMatching(evidence) },
        callSite: { file: 'app.cjs', line },
      },
    ])
    expect(exitCode).toBe(1)
  })

  test('is clean once it is fixed', async () => {
    const { findings, exitCode, stderr } = await execRepeatedly({ ...entry, ...clean })
    expect([findings, exitCode], stderr).toEqual([[], 0])
  })
})

const RUNNERS = { "Vitest's forks": vitestIn('forks'), "Vitest's threads": vitestIn('threads'), Jest: JEST }

describe.for(Object.keys(RUNNERS))('under %s', (runner) => {
  /** A waiting test keeps its own variables, so the calls are apart. It waits for a call on Node's pool, which comes after the addon's work there. */
  function execTest(addon, calls) {
    const cwd = realpathSync(
      project({
        'package.json': '{}',
        'a.test.js': `const addon = ${requireOf(addon)}
function call() {
${calls}
}
test('calls', async () => {
call()
await new Promise((resolve) => setTimeout(resolve, 100))
await require('node:fs').promises.stat('.')
}, 60_000)`,
      }),
    )
    symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'))
    return execGuarded(['env', 'UV_THREADPOOL_SIZE=1', ...RUNNERS[runner]], cwd)
  }

  test.for(Object.keys(FAULTS))('%s is found', async (name) => {
    const { findings, exitCode, stderr } = await execTest('memory-faults', callOf(name))
    expect(findings, stderr).toMatchObject([findingFor(name)])
    // A canary shows these afterwards, so the line is not known.
    if (!['overflowKept', 'underflow'].includes(name))
      expect(findings[0].callSite).toEqual({ file: 'a.test.js', line: 3 })
    expect(exitCode).toBe(1)
  })

  test('the fixed twin passes, with all of it checked', async () => {
    const { exitCode, cell, stderr } = await execTest('memory-faults-fixed', EVERY_CALL)
    // The runners have addons of their own.
    const notices = cell.notices.filter((notice) => !notice.includes('has mimalloc built in'))
    expect([exitCode, notices], stderr).toEqual([0, []])
  })
})

describe.for(NODE_MAJORS.slice(1))('on Node %s', (major) =>
  testFaults(async () => ['--runtime', await fetchNode(major)]),
)
