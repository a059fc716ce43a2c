// A test file in a standalone script. One call evaluates the file and runs its tests, with the real framework.
import { dirname } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import type { TestFileKind } from '../../model/workload.js'
import type { Tree } from './file-tree.js'

type Inlined = { body: string; needs: Tree }

/** Each returns the function to call, given `evaluate`. Mocha's config stays behind, since the script must travel. */
const RUNS: Record<TestFileKind, (ui: string) => string> = {
  script: () => 'return evaluate',
  mocha: (ui) => `const Mocha = require('mocha')
return async () => {
  const mocha = new Mocha({ ui: '${ui}', timeout: 0, reporter: class Silent {} })
  mocha.suite.emit('pre-require', globalThis, __filename, mocha)
  await evaluate()
  let failure
  await new Promise((done) => {
    const runner = mocha.run(() => done(runner.dispose())).on('fail', (test, error) => { failure ??= error })
  })
  if (failure) throw failure
}`,
  'node:test': () => `const { test } = require('node:test')
return async () => {
  let failure
  await test('the file', async (file) => {
    file.afterEach((one) => { failure ??= one.error?.cause })
    await evaluate()
    await file.test('its end', { skip: true })
  })
  if (!failure) return
  // The runner would catch the error again.
  process.removeAllListeners('unhandledRejection').removeAllListeners('uncaughtException')
  throw failure
}`,
}

export function asRuns(kind: TestFileKind, file: string, { body, needs }: Inlined): Inlined {
  const mocha = kind === 'mocha' ? findPackage('mocha', dirname(file)) : null
  const ui = /^\s*suite\(/m.test(body) ? 'tdd' : 'bdd'
  return {
    body: `async function evaluate() {\n${body}\n}\n${RUNS[kind](ui)}`,
    needs: mocha === null ? needs : { ...needs, 'node_modules/mocha': { link: mocha } },
  }
}
