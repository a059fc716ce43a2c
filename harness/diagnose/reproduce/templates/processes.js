// For a mode whose workers are child processes.
import { fork } from 'node:child_process'

export const isMain = !process.send

export const ownId = Number(process.argv[2])

export const parent = process

export const send = (to, message) => to.send(message)

export function create(id) {
  const child = fork(__filename, [String(id)], { serialization: 'advanced' })
  // If a child fails, this process ends in the same way.
  return child.on('exit', (code, signal) => (signal ? process.kill(process.pid, signal) : code && process.exit(code)))
}

export const ended = (worker) => new Promise((done) => worker.on('close', done))
