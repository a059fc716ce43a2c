// A file from which to start a workload for a package that has none.
import { join } from 'node:path'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { writeTree } from '../../diagnose/reproduce/file-tree.js'
import type { Cell } from '../../model/cell.js'
import type { Target } from '../../model/target.js'
import { STARTERS_FOLDER } from '../../record/layout.js'
import { isEsModule } from '../check/load-workload.js'
import { cacheFolderWith } from '../registry/cache.js'

const MARK = 'isomatrix-exports '
const MOST_EXPORTS = 100

/** `cell` is any of the package's. Gives the file's path from the run folder. */
export async function writeStarter(
  target: Target,
  cell: Cell,
  runner: ExtraTrialRunner,
  runFolder: string,
): Promise<string> {
  const esm = isEsModule(target.entry)
  const loading = (request: string) =>
    esm ? `import * as target from ${JSON.stringify(request)}` : `const target = require(${JSON.stringify(request)})`
  const exporting = esm ? 'export default' : 'module.exports ='
  const extension = esm ? 'mjs' : 'cjs'

  // The package's code runs only in a cell, never in the runner.
  const listing = `${loading(target.entry)}
const kindOf = (name) => { try { return typeof target[name] } catch { return 'unreadable' } }
const named = Object.keys(Object(target)).slice(0, ${MOST_EXPORTS}).map((name) => [name, kindOf(name)])
console.log('\\n${MARK}' + JSON.stringify(typeof target === 'function' ? [['', 'function'], ...named] : named))
${exporting} () => {}\n`
  const file = join(await cacheFolderWith({ [`exports.${extension}`]: listing }), `exports.${extension}`)
  const workload = { ...cell.workload, file, compare: false }
  const { stdout } = await runner.run({ ...cell, mode: 'serial', workload, instruments: [], alwaysBaseline: false }, 0)
  const line = stdout.split('\n').find((each) => each.startsWith(MARK) && each.endsWith(']'))
  const exports: [string, string][] = JSON.parse(line?.slice(MARK.length) ?? '[]')

  const source = [
    loading(target.specifier),
    '',
    ...(exports.length > 0 ? ['// It exports:'] : []),
    ...exports.map(([name, kind]) => `//   target${accessOf(name)}${kind === 'function' ? '()' : `: ${kind}`}`),
    `${exporting} async (ctx) => {`,
    '  // Call it as your program does, and return the result. Keep files in ctx.tmpDir.',
    "  throw new Error('This workload makes no call yet.')",
    '}\n',
  ].join('\n')
  const path = `${STARTERS_FOLDER}/${cell.backend.name}.${extension}`
  await writeTree(runFolder, { [path]: source })
  return path
}

/** The name stays inside its comment, whatever it holds. */
function accessOf(name: string): string {
  return name === ''
    ? ''
    : /^[A-Za-z_$][\w$]*$/.test(name)
      ? `.${name}`
      : `[${JSON.stringify(name).replace(/[\u2028\u2029]/g, ' ')}]`
}
