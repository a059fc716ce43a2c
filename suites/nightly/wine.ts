// Runs the built package on Windows' own node.exe, under Wine.
import { spawn } from 'node:child_process'
import { closeSync, cpSync, mkdirSync, openSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { MINGW, underWine, WINE, windowsPath } from '../../scripts/lib/wine.mjs'
import { fixture, project, ROOT } from '../support/cli.js'

const SOURCES = ['harness', 'scripts', 'native/crates', 'native/Cargo.toml', 'native/Cargo.lock'].concat([
  'package.json',
  'package-lock.json',
  'tsconfig.json',
])

/** Installs the package with no binaries in a folder whose name has a space, and builds the crashing addon. */
export async function setUpWindows(onFinished) {
  const { stdout: wine } = await execa(process.execPath, [join(ROOT, 'scripts/install-wine.mjs')], {
    stderr: 'inherit',
  })
  const root = join(project({}, onFinished), 'Program Files (x)')
  mkdirSync(join(root, 'node_modules'), { recursive: true })
  cpSync(join(ROOT, 'dist'), join(root, 'dist'), { recursive: true, filter: (file) => !/\.(node|so)$/.test(file) })
  cpSync(join(ROOT, 'package.json'), join(root, 'package.json'))
  for (const name of readdirSync(join(ROOT, 'node_modules'))) {
    // Wine resolves no links, so esbuild finds the program for Windows beside it.
    const source = name === '@esbuild' ? join(wine, name) : realpathSync(join(ROOT, 'node_modules', name))
    symlinkSync(source, join(root, 'node_modules', name))
  }
  const addon = join(root, 'crashes.node')
  const headers = join(ROOT, 'node_modules/node-api-headers/include')
  const source = fixture('portable/crashes.c')
  await execa(`${MINGW}-gcc`, ['-shared', '-O1', `-I${headers}`, source, '-o', addon, `-L${wine}`, '-lnode'])
  const appending = join(project({}, onFinished), 'atomic-append.so')
  await execa('cc', ['-shared', '-fPIC', '-O1', fixture('portable/atomic-append.c'), '-o', appending])

  // Wine takes long to start, so one server serves all the tests. It is this prefix's own.
  const { command: server, env: serverEnv } = underWine(wine, ['sh', '-c', `wineserver -p && ${WINE} wineboot`])
  onFinished(() => execa('wineserver', ['-k'], { env: serverEnv, reject: false }))
  await execa(server[0], server.slice(1), { env: serverEnv, extendEnv: false, stdio: 'ignore' })
  let runs = 0

  /** Node cannot use a pipe of the Linux side, so the output goes through files. */
  async function node(words, cwd) {
    const { command, env } = underWine(wine, [WINE, join(wine, 'node/bin/node.exe'), ...words])
    const files = ['stdout', 'stderr'].map((name) => join(root, `${name}-${runs++}`))
    const descriptors = [openSync(join(root, 'package.json'), 'r'), ...files.map((file) => openSync(file, 'w'))]
    const child = spawn(command[0], command.slice(1), {
      cwd,
      env: { ...env, LD_PRELOAD: appending, ISOMATRIX_CACHE: windowsPath(join(root, 'cache')) },
      stdio: descriptors,
    })
    const exitCode = await new Promise((resolve, reject) => child.on('exit', resolve).on('error', reject))
    for (const descriptor of descriptors) closeSync(descriptor)
    const [stdout, stderr] = files.map((file) => readFileSync(file, 'utf8'))
    return { exitCode, stdout, stderr }
  }

  const cli = windowsPath(join(root, 'dist/cli.js'))
  const npm = windowsPath(join(wine, 'node/bin/node_modules/npm/bin/npm-cli.js'))

  /** The sources as a clone has them after `npm ci`, with nothing built. */
  function clone() {
    const folder = join(root, 'clone')
    for (const name of SOURCES) cpSync(join(ROOT, name), join(folder, name), { recursive: true })
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'))
    return folder
  }

  return {
    ...{ addon: readFileSync(addon), cli, clone, node },
    isomatrix: (words, cwd) => node([cli, ...words], cwd),
    npm: (words, cwd) => node([npm, ...words], cwd),
  }
}
