import { runCheck } from '../../packages/run-check.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'
import { scopeOf } from '../scope.js'

export default async function check({
  args: [target = '', ...workloads],
  flags,
  overrides,
}: Invocation): Promise<number> {
  const request = {
    target,
    workloads,
    overrides,
    ...scopeOf(flags),
    allowScripts: flags.allowScripts === true,
    companions: (flags.with as string[] | undefined) ?? [],
    expectFile: flags.expect as string | undefined,
    recordFile: flags.record as string | undefined,
    say: (message: string) => void process.stderr.write(`${message}\n`),
  }
  return reportedRun(overrides.reporters ?? [], (attachments) => runCheck(request, attachments))
}
