// The main module of a plain worker thread.
import { enterCell } from '../identity.js'
import { loadAndCall, MODE_CODE } from '../modes/index.js'
import { createWorkerStage } from '../stage/worker.js'
import type { ThreadNews, ThreadOrders } from '../workers/thread.js'

const { threadId, workerData } = process.getBuiltinModule('node:worker_threads')
const orders: ThreadOrders = workerData
const work = MODE_CODE[orders.spec.mode].worker ?? loadAndCall

enterCell(orders.spec, orders.worker, threadId)
work(createWorkerStage(orders)).then(() => orders.port.postMessage('called' satisfies ThreadNews))
