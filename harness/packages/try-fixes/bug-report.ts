// The report for a package's maintainer, when no fix works.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { isIgnored } from '../../diagnose/reproduce/private-files.js'
import { orElse } from '../../host/or-else.js'
import { isCode, isOwnCode } from '../../installed/folders.js'
import type { Cell } from '../../model/cell.js'
import type { Finding } from '../../model/finding.js'
import type { RunResult } from '../../model/result.js'
import { createMask } from '../../record/secrets/mask.js'
import { markdownReport } from '../../reporters/markdown.js'
import { code, fenced } from '../../reporters/text/markdown.js'
import { isWithin } from '../../trial/view/projects.js'

const MOST_FILES = 3
const MOST_BYTES = 10_000
/** A string that nothing labels, but that looks made by a machine, as a key does. Input in base64 is mostly longer. */
const KEY_LIKE = /(?<=['"`])(?=[^'"`]*?\d)(?=[^'"`]*?[A-Za-z\d]{16})\w[\w+/=.-]{19,299}(?=['"`])/g

/** Writes it into the run folder under this name. False if there is no such folder, or it cannot be written. */
export async function writeBugReport(name: string, finding: Finding, result: RunResult, cell: Cell): Promise<boolean> {
  const { folder } = result
  if (folder === null) return false
  const project = cell.workload.file
  const files = await smallestFiles(finding, cell)
  // The command may print a secret that it took from these.
  const mask = createMask({ cells: [cell], config: files })
  // What users can do meanwhile, untried, is of no use to this reader.
  const fixes = finding.fixes.filter(({ confirmed }) => confirmed)
  const cells = result.cells.filter(({ id }) => id === cell.id)
  const report = markdownReport(mask.output({ ...result, cells, findings: [{ ...finding, fixes, next: null }] }))
  const sources = files.map(([file, text]) => {
    const shown = mask.output(text.trimEnd()).replace(KEY_LIKE, '<secret>')
    return `${code(mask.output(relative(project, file)))}:\n\n${fenced(shown, 'js')}\n`
  })
  const whole = [report, ...(sources.length > 0 ? ['### The code that shows it\n', ...sources] : [])].join('\n')
  const local = whole.replaceAll(project + sep, `.${sep}`)
  const text = homedir() === sep ? local : local.replaceAll(homedir() + sep, `~${sep}`)
  return orElse(false, () => {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
    return true
  })
}

/** The user's own short scripts that bring the fault on. No data file is among them, and none that git ignores. */
async function smallestFiles({ fixSearch, testFile, callSite }: Finding, cell: Cell): Promise<[string, string][]> {
  const project = cell.workload.file
  const named = fixSearch?.testFiles ?? (testFile ? [testFile] : (cell.command?.argv.slice(1) ?? []))
  const paths = new Set([...named, ...(callSite ? [callSite.file] : [])].map((file) => resolve(project, file)))
  const found: [string, string][] = []
  for (const file of [...paths].filter((path) => isCode(path) && isOwnCode(path) && isWithin(path, project))) {
    const text = orElse(null, () => readFileSync(file, 'utf8'))
    if (text !== null && text.length <= MOST_BYTES && (await isIgnored(file)) === false) found.push([file, text])
  }
  return found.length > MOST_FILES ? [] : found
}
