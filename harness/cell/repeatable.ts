import type { WorkloadContext } from '../model/workload.js'

type WorkloadCall = (context: WorkloadContext) => unknown

/**
 * For one worker that makes its calls again and again. They keep their `ctx.tmpDir`, where the workload may have set
 * itself up, until a repeat fails because something already exists. That round is then begun again in a new folder, and
 * each later round gets one too. An error that comes there as well is thrown.
 *
 * A standalone reproduction holds this function's text, so it may use nothing but Node's globals.
 */
export function repeatable(
  call: WorkloadCall,
  contextOf: (worker: number, iteration: number) => WorkloadContext,
): WorkloadCall {
  const made = new Set<number>()
  let tmpDir: string | null = null
  const newFolder = (context: WorkloadContext): string =>
    process.getBuiltinModule('node:fs').mkdtempSync(`${context.tmpDir}/round-`)

  async function beginAgain(context: WorkloadContext, error: unknown): Promise<unknown> {
    if (!/EEXIST|ENOTEMPTY|(already|file) exists/i.test(`${Object(error).code} ${Object(error).message}`)) throw error
    tmpDir = newFolder(context)
    let value: unknown
    for (let iteration = 0; iteration <= context.iteration; iteration++)
      value = await call(Object.assign(contextOf(context.worker, iteration), { tmpDir }))
    return value
  }

  return (context) => {
    if (!made.has(context.iteration)) {
      made.add(context.iteration)
      return call(context)
    }
    if (tmpDir !== null) {
      if (context.iteration === 0) tmpDir = newFolder(context)
      return call(Object.assign(context, { tmpDir }))
    }
    try {
      const returned = call(context)
      const isPending = typeof Object(returned).then === 'function'
      return isPending ? Promise.resolve(returned).catch((error) => beginAgain(context, error)) : returned
    } catch (error) {
      return beginAgain(context, error)
    }
  }
}
