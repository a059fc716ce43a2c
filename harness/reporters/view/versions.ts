// What `check --versions` found, or the command that asks it.
import { counted } from '../../model/quantities.js'
import type { CheckSummary } from '../../model/result.js'
import { type TestedVersion, VERSION_VERDICTS, type VersionSearch } from '../../model/versions.js'
import { type Block, checkCommand, listed, said } from './blocks.js'

export function versionBlocks(check: CheckSummary): Block[] {
  const { versions = [], versionSearch: search, versionsArguments } = check
  if (search === undefined) return checkCommand('To find a version without the fault', versionsArguments)
  const { following, range, published, wholeCheck } = search
  const width = Math.max(...versions.map(({ version }) => version.length))
  const followed = following ? `, for ${following.cause} as seen in ${following.version}` : ''
  return [
    ...listed(
      `Tried ${versions.length} of ${counted(published, 'version')} in ${range}${followed}`,
      versions.map(
        ({ version, verdict, detail }) => `${version.padEnd(width)}  ${VERSION_VERDICTS[verdict]}: ${detail}`,
      ),
    ),
    ...said(check.firstFaulty, 'First faulty version in that range'),
    ...said(conclusion(check, versions, search), 'What to do'),
    ...checkCommand(
      'Only that fault was followed. To look for others',
      following && check.firstClean ? wholeCheck : null,
    ),
  ]
}

function conclusion(
  { firstClean, firstFaulty }: CheckSummary,
  versions: TestedVersion[],
  search: VersionSearch,
): string {
  const { following, published, lastClean, isUpgrade } = search
  const judged = versions.filter(({ verdict }) => verdict !== 'not-tested')
  if (judged.length === 0) return 'no version in the range could be tested.'
  if (!firstClean) {
    const unknown = published - judged.length
    if (unknown === 0) return 'no version in the range is clean. Use a workaround, and report the fault.'
    return `no version in the range is clean, of the ${judged.length} that were tested (${unknown} were not). Use a workaround, and report the fault.`
  }
  if (following === null && firstFaulty === null)
    return 'no version that was tested showed a fault, so there was none to follow.'
  const relapse = judged[judged.findIndex(({ version }) => version === lastClean) + 1]
  if (!isUpgrade) return `go back to ${lastClean}, or stay on it. No later version that was tested is clean.`
  if (relapse === undefined) return `upgrade to ${firstClean}.`
  return `upgrade to ${firstClean}, but not past ${lastClean}: the fault is back in ${relapse.version}.`
}
