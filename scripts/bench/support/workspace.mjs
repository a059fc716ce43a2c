// The benchmark's temporary folder, and the programs that it compares.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url))
export const WORKSPACE = mkdtempSync(join(tmpdir(), 'isomatrix-bench-'))
process.on('exit', () => rmSync(WORKSPACE, { recursive: true, force: true, maxRetries: 5 }))

const VITEST_FOLDER = realpathSync(join(ROOT, 'node_modules/vitest'))
mkdirSync(join(WORKSPACE, 'node_modules'))
symlinkSync(VITEST_FOLDER, join(WORKSPACE, 'node_modules/vitest'))

export const NODE = process.execPath
export const ISOMATRIX = [NODE, join(ROOT, 'dist/cli.js')]
export const VITEST = [NODE, join(VITEST_FOLDER, 'vitest.mjs'), 'run']
export const NODE_TEST = [NODE, '--test']

/** Makes a cell one process that calls its workload once. */
export const ONE_CALL = ['--mode', 'serial', '--workers', '1', '--iterations', '1', '--no-compare']

/**
 * A new folder with these files in it.
 * @param {Record<string, string>} files
 */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(WORKSPACE, 'project-'))
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return folder
}

/**
 * The same statements as a workload, and as a test of each other runner.
 * @param {string} body
 */
export function sourcesOf(body) {
  /** @param {string} runner */
  const asTest = (runner) => `import { test } from '${runner}'\ntest('it', async () => { ${body} })\n`
  return { workload: `export default async () => { ${body} }\n`, vitest: asTest('vitest'), node: asTest('node:test') }
}

/**
 * @param {number} count
 * @param {string} text
 * @returns {Record<string, string>}
 */
export function copiesOf(count, text) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`file-${index}.test.mjs`, text]))
}
