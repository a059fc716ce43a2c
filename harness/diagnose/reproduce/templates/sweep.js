// For a fault that a sweep found. Plain Node cannot hold a worker at a site, so the stops come at random moments near it.

// Terminates one worker after another.
export async function main() {
  const end = Date.now() + SECONDS * 1000
  for (let round = 0; round < ROUNDS && Date.now() < end; round++) {
    const go = new Int32Array(new SharedArrayBuffer(4))
    const worker = new Worker(__filename, { workerData: go })
    await new Promise((done) => worker.once('message', done).once('exit', done))
    Atomics.store(go, 0, 1)
    // More often short than long. A timer would be too coarse.
    const moment = performance.now() + LONGEST_MS / 100 ** Math.random()
    while (performance.now() < moment);
    await worker.terminate()
  }
}

export async function work() {
  const { dlopen } = process
  if (!STOPS_IN_CALLS) {
    process.dlopen = (...parameters) => {
      ready()
      dlopen(...parameters)
    }
  }
  const workload = await load()
  const contexts = Array.from({ length: CALLS }, (_, count) => contextOf(0, count))
  if (STOPS_IN_CALLS) ready()
  for (let count = 0; STOPS_IN_CALLS || count < CALLS; count++) {
    await workload(contexts[count % CALLS])
    // Rarely, so that most of the time is spent in the calls.
    if (count % 1000 === 999) await nextTurn()
  }
}

// Starts the main thread's countdown.
export function ready() {
  send(parent, 'ready')
  while (Atomics.load(workerData, 0) === 0);
}
