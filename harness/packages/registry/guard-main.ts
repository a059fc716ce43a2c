// Runs npm for the runner: `npm-guard.js FOLDER WORDS...`. Its input closes when the runner ends, however that happens.
// It then ends npm with all that npm started, and removes the folder.

import { rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { startedWith } from '../../host/linux/proc.js'
import { descendantsOf, send } from '../../host/portable/tree.js'
import { endTree } from '../../host/windows.js'

const [folder = '', ...words] = process.argv.slice(2)
const isWindows = process.platform === 'win32'
const env = { ISOMATRIX_INSTALL: folder }
const npm = execa('npm', words, { env, stdio: ['ignore', 'inherit', 'inherit'], detached: !isWindows, reject: false })
let isAbandoned = false

/** A daemon has left npm's group, and may have lost its parent. It still has npm's environment. */
const marked = (): number[] => startedWith(`ISOMATRIX_INSTALL=${folder}`)

function endNpm(): void {
  if (npm.pid === undefined) return
  const roots = marked()
  if (!isWindows)
    for (const pid of [...descendantsOf([process.pid, ...roots]), ...roots, -npm.pid]) send(pid, 'SIGKILL')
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
for (let tries = 0; tries < 100 && marked().length > 0; tries++) await sleep(20).then(endNpm)
if (isAbandoned) rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
process.exit(exitCode)
