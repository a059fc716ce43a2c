// Runs npm for the runner: `npm-guard.js FOLDER WORDS...`. Its input closes when the runner ends, however that happens.
// It then ends npm with all that npm started, and removes the folder.

import { rmSync } from 'node:fs'
import { execa } from 'execa'
import { send } from '../../host/portable/tree.js'
import { endTree } from '../../host/windows.js'

const [folder = '', ...words] = process.argv.slice(2)
const isWindows = process.platform === 'win32'
const npm = execa('npm', words, { stdio: ['ignore', 'inherit', 'inherit'], detached: !isWindows, reject: false })
let isAbandoned = false

function endNpm(): void {
  if (npm.pid === undefined) return
  if (!isWindows) send(-npm.pid, 'SIGKILL')
  else if (npm.exitCode === null) endTree(npm.pid)
}

function abandon(): void {
  isAbandoned = true
  endNpm()
}

process.stdin.on('close', abandon).resume()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, abandon)

const { exitCode = 1 } = await npm
// An install script may have left a process behind.
endNpm()
if (isAbandoned) rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
process.exit(exitCode)
