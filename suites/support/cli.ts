import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = join(ROOT, 'dist/cli.js')

export const fixture = (name) => join(ROOT, 'fixtures', name)

/** A new folder with these files in it, removed when the test ends. A concurrent test passes its own hook. */
export function project(files = {}, onFinished = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'isomatrix-test-'))
  onFinished(() => rmSync(folder, { recursive: true, force: true }))
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return folder
}

/** The environment without the variables that select cells, so that a test runs the cells it names. */
export function cleanEnv(extra = {}) {
  const kept = Object.entries(process.env).filter(([name]) => !/^ISOMATRIX_(?!VIEW$)/.test(name))
  return { ...Object.fromEntries(kept), ...extra }
}

/** Starts the built command, by default in a new empty folder. It never rejects: assert on `exitCode`. */
export function isomatrix(args, { cwd = project(), env = {}, cli = CLI, ...options } = {}) {
  return execa(process.execPath, [cli, ...args], {
    cwd,
    env: cleanEnv(env),
    extendEnv: false,
    reject: false,
    ...options,
  })
}

/** Runs the command with the JSON reporter, and adds the parsed `result` and its `cells` by id. */
export async function isomatrixJson(args, options, tests) {
  const run = await isomatrix([...args, '--reporter', 'json', ...(tests ? ['--', ...tests] : [])], options)
  if (run.stdout === '') throw new Error(`No report; exit code ${run.exitCode}:\n${run.stderr}`)
  const result = JSON.parse(run.stdout)
  return { ...run, result, cells: Object.fromEntries(result.cells.map((cell) => [cell.id, cell])) }
}
