// What `process.argv[1]` names in a cell. Started by the workload, as by `cluster.fork()`, it runs the workload's file
// as the main program.
import { WORKLOAD_VARIABLE } from '../protocol.js'

const file = process.env[WORKLOAD_VARIABLE]
if (!file) {
  throw new Error(
    `process.argv[1] was started without ${WORKLOAD_VARIABLE}, which names the workload. Pass process.env on, or start the workload's file by its own path.`,
  )
}
process.argv[1] = file
process.getBuiltinModule('node:module').runMain()
