// The main program of a `spawn` worker.
import { enterCell } from '../identity.js'
import type { CellSpec } from '../protocol.js'
import { serveSocket } from '../workers/socket.js'

const worker = Number(process.argv.pop())
const spec: CellSpec = JSON.parse(process.argv.pop() as string)
enterCell(spec, worker)
serveSocket(spec, worker, 3)
