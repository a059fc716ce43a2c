import type { Cell } from '../../model/cell.js'
import type { RunResult } from '../../model/result.js'
import type { CheckRequest, PreparedCheck } from '../check/prepare.js'
import { whyNotPublished } from '../registry/installed-copy.js'
import { runtimeArguments, scopeArguments } from '../target/target-arguments.js'

/** A fix is of use only to a package's maintainer. For its users, adds the command that looks for a version without the fault. */
export function withSearchOffered(result: RunResult, { request, target, cells: planned }: PreparedCheck): RunResult {
  const { check, cells } = result
  const { folder, name, specifier, version } = target
  const isPublished = folder !== null && version !== null && whyNotPublished(name ?? specifier, folder) === null
  if (!check || !isPublished || check.findings.length === 0 || cells.every(({ ok }) => ok)) return result
  const needsNewerNode = result.findings.every(({ cause }) => cause?.code === 'needs-newer-node')
  if (needsNewerNode || planned.some(({ command }) => command)) return result
  const versionsArguments = [specifier, ...sameCheck(request, planned), '--versions', `>=${version}`]
  return { ...result, check: { ...check, versionsArguments } }
}

/** The arguments, other than the target, that make another check ask the same question. */
export function sameCheck(request: CheckRequest, cells: Cell[]): string[] {
  const { workloads, allowScripts, companions, overrides } = request
  return [
    ...workloads,
    ...(allowScripts ? ['--allow-scripts'] : []),
    ...companions.flatMap((companion) => ['--with', companion]),
    ...scopeArguments(request),
    ...runtimeArguments(cells),
    ...(overrides.sanitizer ? ['--sanitizer', String(overrides.sanitizer)] : []),
  ]
}
