import { join } from 'node:path'
import { runtimeVersions } from '../../../cell/platform.js'
import { fixesForLoad } from '../../../diagnose/fixes/install.js'
import { hasInstallScripts } from '../../../installed/native-files.js'
import { ownerOf } from '../../../installed/owner.js'
import { UsageError } from '../../../model/errors.js'
import { describeLoad, type FailedLoad } from '../../../model/failed-load.js'
import type { Target } from '../../../model/target.js'
import { visible } from '../../../reporters/text/escape.js'
import { whyNoBinary } from '../../../trial/failed-loads/problem.js'
import type { PackageWithoutBinary } from '../native-code.js'

export const ALLOW_SCRIPTS =
  'Its install scripts were not run. If it builds or downloads a binary, add --allow-scripts.'

/** The target has native code, but no binary for this platform. */
export class NoBinaryError extends UsageError {}

export function noBinary(target: Target, { name, folder }: PackageWithoutBinary): string {
  const owner = folder === target.folder ? '' : ` in ${name}`
  const runtime = runtimeVersions()
  const load = { file: join(folder, 'package.json'), problem: whyNoBinary(folder, runtime), runtime }
  const problem = `${target.specifier} has native code${owner}, but no binary for ${process.platform}-${process.arch}.`
  return `${visible(problem)}\n${explainLoad(target, load)}`
}

/** The cause and the fixes, as a finding has them. The copy in our own cache is not the user's to repair. */
export function explainLoad(target: Target, load: FailedLoad): string {
  const isCached = target.origin === 'registry'
  const fixes = fixesForLoad(load, process.cwd()).filter(({ command }) => !(isCached && command))
  const hasScripts = hasInstallScripts(ownerOf(load.file).folder ?? '')
  const isUnbuilt = target.scriptsSkipped && hasScripts
  const builtNothing = isCached && hasScripts && !isUnbuilt && load.problem.code === 'missing-binary'
  const lastResort = `${builtNothing ? 'Its install scripts ran, and made none. ' : ''}Try another version.`
  const advice = [...fixes.map(({ text }) => text), ...(isUnbuilt ? [ALLOW_SCRIPTS] : [])]
  const lines = (advice.length > 0 ? advice : [lastResort]).map(
    (text, index) => `${index === 0 ? 'Do now' : 'Or'}: ${text}`,
  )
  return [`Cause (${load.problem.code}): ${describeLoad(load)}`, ...lines].map(visible).join('\n')
}
