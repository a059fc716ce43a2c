/** The JavaScript with which a script starts one kind of worker and talks to it. */
export interface WorkerSyntax {
  isMain: string
  /** Makes the worker whose number is `id`. */
  create: string
  /** A worker's own number. */
  id: string
  /** A worker's line to the main thread. */
  port: string
  /** The method that sends a message, in either direction. */
  send: string
  /** The event after which a worker sends nothing more. */
  end: string
  /** What makes the script fail when `worker` does. */
  watch: string[]
}

export const THREADS: WorkerSyntax = {
  isMain: 'isMainThread',
  create: 'new Worker(__filename, { workerData: id })',
  id: 'workerData',
  port: 'parentPort',
  send: 'postMessage',
  end: 'exit',
  watch: [],
}

export const PROCESSES: WorkerSyntax = {
  isMain: '!process.send',
  create: "fork(__filename, [String(id)], { serialization: 'advanced' })",
  id: 'Number(process.argv[2])',
  port: 'process',
  send: 'send',
  end: 'close',
  watch: [
    '// If a child fails, this process ends in the same way.',
    "worker.on('exit', (code, signal) => (signal ? process.kill(process.pid, signal) : code && process.exit(code)))",
  ],
}
