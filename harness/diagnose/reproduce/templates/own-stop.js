// For workers that stop themselves.

export const plannedError = new Error('Thrown on purpose')

export const plan = {}

export const planStop = (stop) => Object.assign(plan, { stop })

export const keepListening = () => parent.on('message', () => {})

export function afterFirstCall() {
  setTimeout(() => {
    send(parent, 'stopping')
    plan.stop()
  }, delay(ownId))
}

// Only an error from before the planned stop is a fault.
export function start(id) {
  const worker = create(id)
  let isPlanned = false
  heard(worker, 'stopping').then(() => (isPlanned = true))
  return worker.on('error', async (error) => {
    await ended(worker)
    if (!isPlanned) throw error
  })
}
