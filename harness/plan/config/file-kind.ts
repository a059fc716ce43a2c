// Tells from a file's source whether it is a workload, a file of tests or a script. Nothing in it is run.

import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import { isCode } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import type { FileKind } from '../../model/workload.js'
import { shownPath } from './files.js'
import { type Outline, outlineOf, outlineWithOwnImports } from './outline.js'

type FileRefusal = { refusal: string }

/** The file runs only under its own runner, which these words start. */
type UnderRunner = { command: string[] }

interface RunnerCommand {
  name: string
  package: string
  command: string[]
}

const VITEST: RunnerCommand = { name: 'Vitest', package: 'vitest', command: ['vitest', 'run'] }
const JEST: RunnerCommand = { name: 'Jest', package: 'jest', command: ['jest', '--runTestsByPath'] }
/** By the module that a test file imports. */
const OTHER_RUNNERS: Record<string, RunnerCommand> = {
  vitest: VITEST,
  '@jest/globals': JEST,
  ava: { name: 'AVA', package: 'ava', command: ['ava'] },
  // Its own command would also fail the file for incomplete coverage.
  tap: { name: 'tap', package: 'tap', command: ['node'] },
  tape: { name: 'tape', package: 'tape', command: ['node'] },
  uvu: { name: 'uvu', package: 'uvu', command: ['node'] },
}
/** An older Mocha cannot be configured from inside a worker. */
const OLDEST_MOCHA = 8
const DECLARES_TESTS = ['describe', 'it', 'context', 'specify', 'suite', 'test']
const NOT_IN_MOCHA = ['jest', 'vi', 'beforeAll', 'afterAll']
const GLOBALS = [...DECLARES_TESTS, ...NOT_IN_MOCHA, 'expect']

/** Whatever is in doubt is a workload, which fails if it exports no function. A script would pass by doing nothing. */
export async function kindOfFile(file: string): Promise<FileKind | UnderRunner | FileRefusal> {
  if (!isCode(file)) return 'workload'
  const source = readFileSync(file, 'utf8')
  // Most workloads are known without starting a parser.
  if (/^(export default|module\.exports =)/m.test(source) && !/\b(describe|it|suite|test)\b/.test(source))
    return 'workload'
  const own = await outlineOf(file, source, GLOBALS)
  if (own === null || own.exportsMain) return 'workload'
  const runner = runnerOf(file, own)
  if (runner !== null) return runner
  if (own.exports) return 'workload'
  const whole = await outlineWithOwnImports(file, GLOBALS)
  return (whole && runnerOf(file, whole)) ?? (own.isProgram ? asScript(file, own) : 'workload')
}

function runnerOf(file: string, { imports, globals, code }: Outline): FileKind | UnderRunner | FileRefusal | null {
  const other = Object.entries(OTHER_RUNNERS).find(([name]) => imports.includes(name))?.[1]
  if (other) return under(other, file)
  const declaresTests = DECLARES_TESTS.some((name) => globals.includes(name))
  if (!declaresTests && imports.includes('node:test')) return 'node:test'
  if (!declaresTests && !imports.includes('mocha')) return null
  const hasJestMatchers = globals.includes('expect') && /\)\.(not\.)?to[A-Z]\w*\(/.test(code)
  if (hasJestMatchers || NOT_IN_MOCHA.some((name) => globals.includes(name))) {
    const isVitest = globals.includes('vi') || (isInstalled('vitest', file) && !isInstalled('jest', file))
    return under(isVitest ? VITEST : JEST, file)
  }
  if (isInstalled('mocha', file)) return isOldMocha(file) ? { command: ['mocha'] } : 'mocha'
  const runner = [JEST, VITEST].find((one) => isInstalled(one.package, file))
  return runner
    ? under(runner, file)
    : useCommand(file, 'declares tests, but Mocha is not installed there, nor Jest or Vitest. Install its runner')
}

function asScript(file: string, { code }: Outline): FileKind | FileRefusal {
  const guard = (/\.[cm]?tsx?$/.test(file) ? /import\.meta\.main|require\.main/ : /import\.meta\.main/).exec(code)
  if (guard === null) return 'script'
  return useCommand(file, `asks ${guard[0]} whether to run, which a worker cannot make true. Remove that test`)
}

function under({ name, package: needed, command }: RunnerCommand, file: string): UnderRunner | FileRefusal {
  if (!isInstalled(needed, file))
    return { refusal: `${shownPath(file)} is a test file for ${name}, which is not installed there. Install it.` }
  const needsLoader = command[0] === 'node' && /\.[cm]?tsx?$/.test(file)
  return needsLoader
    ? useCommand(file, `is a test file for ${name} in TypeScript, which Node cannot run by itself. Compile it`)
    : { command }
}

function useCommand(file: string, problem: string): FileRefusal {
  return {
    refusal: `${shownPath(file)} ${problem}. Or give the command that runs it: isomatrix check <package> -- <command>`,
  }
}

const isInstalled = (name: string, file: string): boolean => findPackage(name, dirname(file)) !== null

function isOldMocha(file: string): boolean {
  const { version } = manifestOrEmpty(findPackage('mocha', dirname(file)) as string)
  return Number.parseInt(version ?? '', 10) < OLDEST_MOCHA
}
