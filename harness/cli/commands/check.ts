import { UsageError } from '../../model/errors.js'
import { runCheck } from '../../packages/check/run.js'
import { runVersions } from '../../packages/versions/run-versions.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'
import { sayLine } from '../say.js'
import { scopeOf } from '../scope.js'

export default async function check({
  args: [target, ...workloads],
  tests,
  flags,
  overrides,
}: Invocation): Promise<number> {
  if (target === undefined) {
    throw new UsageError(
      'check needs a target: a package, name@version, a folder or a .node file. To find and check every addon of this project, run: npx isomatrix scan',
    )
  }
  const request = {
    target,
    workloads,
    command: tests,
    overrides,
    ...scopeOf(flags),
    allowScripts: flags.allowScripts === true,
    companions: (flags.with as string[] | undefined) ?? [],
    expectFile: flags.expect as string | undefined,
    recordFile: flags.record as string | undefined,
    say: sayLine,
  }
  const range = flags.versions as string | undefined
  return reportedRun(overrides.reporters ?? [], (attachments) =>
    range === undefined ? runCheck(request, attachments) : runVersions(request, range, attachments),
  )
}
