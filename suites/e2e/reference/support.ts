import { cpSync, symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { describe } from 'vitest'
import { LAYER_NAMES, LAYERS, tryLayer } from '../../../harness/reference/layers/table.js'
import { cleanEnv, fixture, project, ROOT } from '../../support/cli.js'

export const THREADED = LAYER_NAMES.filter((name) => LAYERS[name].threaded)

/** Whether one of these layers is missing here. */
export const lacks = (...layers) => layers.some((layer) => typeof tryLayer(layer) === 'string')

/** A suite for each of these layers, skipped if the layer is missing. */
export function describeLayers(layers, define) {
  for (const layer of layers) {
    describe.skipIf(lacks(layer))(layer, () => define(layer))
  }
}

/**
 * Runs `body(t)` in a process of its own, where `t` is fixtures/layers/support.mjs. `body` is passed as text, so it
 * sees nothing around it. It never rejects: `value` is what `body` returned, and is undefined if the process failed.
 */
export async function scenario(env, body, { root = ROOT } = {}) {
  const support = pathToFileURL(join(root, 'fixtures/layers/support.mjs'))
  const source = `import * as t from ${JSON.stringify(support)}\nconsole.log(JSON.stringify(await (${body})(t)))`
  const { exitCode, signal, stdout, stderr } = await execa(process.execPath, ['--single-threaded', 'scenario.mjs'], {
    cwd: project({ 'scenario.mjs': source }),
    env: cleanEnv({ ISOMATRIX_NUM_THREADS: '3', OMP_WAIT_POLICY: 'passive', ...env }),
    extendEnv: false,
    reject: false,
    timeout: 120_000,
    killSignal: 'SIGKILL',
  })
  return { value: exitCode === 0 ? JSON.parse(stdout) : undefined, signal, stderr }
}

/** What a scenario gives when it returns `value` and prints nothing. */
export const quietly = (value) => ({ value, signal: undefined, stderr: '' })

/** A copy of the built package that lacks the files and folders of these names. */
export function packageWithout(...names) {
  const root = project()
  // Other tests' commands may be writing to the cache.
  const filter = (file) => ![...names, 'cache'].includes(basename(file))
  cpSync(join(ROOT, 'dist'), join(root, 'dist'), { recursive: true, filter })
  cpSync(fixture('layers'), join(root, 'fixtures/layers'), { recursive: true })
  cpSync(join(ROOT, 'package.json'), join(root, 'package.json'))
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'))
  return root
}
