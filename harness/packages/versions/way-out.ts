import { isOwnCode } from '../../diagnose/installed/folders.js'
import type { RunResult } from '../../model/result.js'
import type { CheckRequest, PreparedCheck } from '../prepare-check.js'

/** A fix is of use only to a package's maintainer. For its users, adds the command that looks for a version without the fault. */
export function withWayOut(result: RunResult, { request, target }: PreparedCheck): RunResult {
  const { check, cells } = result
  const { folder, specifier, version } = target
  const isPublished = folder !== null && version !== null && !isOwnCode(folder)
  if (!check || !isPublished || check.findings.length === 0 || cells.every(({ ok }) => ok)) return result
  const versionsArguments = [specifier, ...sameCheck(request), '--versions', `>=${version}`]
  return { ...result, check: { ...check, versionsArguments } }
}

/** The arguments, other than the target, that make another check ask the same question. */
export function sameCheck({ workloads, allowScripts, companions, uses, strict, overrides }: CheckRequest): string[] {
  return [
    ...workloads,
    ...(allowScripts ? ['--allow-scripts'] : []),
    ...companions.flatMap((companion) => ['--with', companion]),
    ...(uses ? ['--for', uses.join(',')] : []),
    ...(strict ? ['--strict'] : []),
    ...(overrides.sanitizer ? ['--sanitizer', overrides.sanitizer] : []),
  ]
}
