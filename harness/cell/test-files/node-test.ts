// Runs a file with Node's own test runner, in this thread. The runner's root can run only once, and ends only with the
// thread. So each run is one test, and the file is evaluated inside it, which makes the file's tests its subtests.
import { nextTurn } from '../timers.js'
import { evaluate, type Prepare, type Results, type TestFile } from './run.js'

const { executionAsyncResource } = process.getBuiltinModule('node:async_hooks')
const { basename } = process.getBuiltinModule('node:path')

/**
 * The runner's own record of a test or suite. Its public events go only to reporters, which are chosen when Node
 * starts. If these fields ever change, no test is seen to pass, and the run fails.
 */
interface Node {
  name: string
  subtests: Node[]
  passed: boolean
  skipped: boolean
  isTodo: boolean
  reportedType?: string
  error: { failureType?: string; cause?: unknown } | null
}

const END = 'the end of the file'

export function openNodeTest(file: TestFile): Prepare {
  return async () => async (onTest) => {
    const { test } = process.getBuiltinModule('node:test')
    let whole: Node | undefined
    await test(basename(file.source), async (context) => {
      whole = executionAsyncResource() as Node
      context.beforeEach(onTest)
      await evaluate(file, true)
      // Subtests run in order, so this one is reached when the others have ended. They may have declared more by then.
      do {
        await context.test(END, { skip: true })
        await nextTurn()
      } while (whole.subtests.at(-1)?.name !== END)
    })
    const results: Results = { passed: 0, skipped: 0, failures: [] }
    if (whole) addUp(whole, [], results)
    // The failure is reported by name. The runner's exit code would report it again as another fault.
    if (results.failures.length > 0) process.once('exit', () => Object.assign(process, { exitCode: 0 }))
    return results
  }
}

function addUp(node: Node, path: string[], results: Results): void {
  if (node.name === END) return
  for (const subtest of node.subtests) addUp(subtest, [...path, subtest.name], results)
  const isTest = path.length > 0 && node.reportedType !== 'suite' && node.subtests.length === 0
  if (node.isTodo || (node.skipped && node.passed)) results.skipped++
  else if (node.passed) results.passed += isTest ? 1 : 0
  else if (node.error?.failureType !== 'subtestsFailed') {
    const failure = { test: path.join(' > ') || node.name, error: node.error?.cause ?? node.error }
    // A hook that fails cancels the tests below it, and is the one to read first.
    if (node.error?.failureType === 'hookFailed') results.failures.unshift(failure)
    else results.failures.push(failure)
  }
}
