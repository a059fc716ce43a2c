import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { EXTRA_CA_CERTS } from './environment.mjs'
import { launch, succeed } from './launch.mjs'
import { folderWith, NODE, ROOT } from './workspace.mjs'

/**
 * The command that starts another version of isomatrix. A git revision is first installed and built, which takes minutes.
 * @param {string} given A folder in which it is built, or a git revision.
 */
export async function earlierRelease(given) {
  const built = resolve(process.env.INIT_CWD ?? '', given, 'dist/cli.js')
  if (existsSync(built)) return [NODE, built]
  const cwd = folderWith()
  const archive = join(cwd, 'source.tar')
  if ((await launch(['git', 'archive', '--output', archive, '--end-of-options', given], { cwd: ROOT })).exitCode !== 0)
    throw new Error(`--against ${given} is neither a folder with dist/cli.js nor a git revision.`)
  await succeed(['tar', '-xf', archive], { cwd })
  const online = ['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`]
  await succeed([...online, 'npm', 'ci', '--ignore-scripts'], { cwd })
  await succeed([...online, NODE, 'scripts/setup.mjs', '--no-fixtures'], { cwd })
  return [NODE, join(cwd, 'dist/cli.js')]
}
