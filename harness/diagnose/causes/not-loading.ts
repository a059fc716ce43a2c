// Causes of a binary that does not load. The trial has read the binary and the machine, since both may change later.
import { asCulprit, ownerOf } from '../../installed/owner.js'
import { describeLoad, type FailedLoad, type LoadProblem } from '../../model/failed-load.js'
import type { Blame } from '../../model/finding.js'
import type { CauseDefinition, Match } from './rule.js'

const CAUSES: Record<LoadProblem['code'], { on: Blame['on']; reason: string; remedy: string }> = {
  'missing-binary': {
    on: 'install',
    reason: 'Its binary is not installed.',
    remedy: 'Publish a binary for this platform, and have the error say which file or package is missing.',
  },
  'damaged-binary': {
    on: 'install',
    reason: 'Its installed files are damaged.',
    remedy: 'Check the size and hash of a download, and rename it into place only when it is whole.',
  },
  'wrong-abi': {
    on: 'install',
    reason: 'Its binary was built for another Node.',
    remedy: 'Move to Node-API, so that one binary suits every version of Node.',
  },
  'needs-newer-node': {
    on: 'install',
    reason: 'This version of it does not run on this Node.',
    remedy: 'Build with the lowest NAPI_VERSION that will do, or test process.versions.napi before loading the binary.',
  },
  'wrong-libc': {
    on: 'install',
    reason: "Its binary does not suit this system's libraries.",
    remedy:
      "Build against an old glibc, link libstdc++ statically, publish a build for musl, and pass on the loader's error.",
  },
  'missing-library': {
    on: 'install',
    reason: 'Its binary needs a library that is not there.',
    remedy: 'Link the library statically, or ship it beside the binary with an rpath of $ORIGIN.',
  },
  'library-clash': {
    on: 'install',
    reason: 'It cannot share a process with another package.',
    remedy: 'Link bundled libraries statically with hidden symbols, or give each a soname of its own.',
  },
}

export const LOAD_CAUSES: CauseDefinition[] = Object.entries(CAUSES).map(([code, { remedy }]) => ({ code, remedy }))

export function matchOfLoad(load: FailedLoad): Match {
  if (load.problem.code === 'library-clash' && load.problem.lacks === null)
    return { evidence: describeLoad(load), doubt: 'It crashed in that library, but its own copy was not tried.' }
  const doubt = load.wasCaught ? 'The program caught that error, and may have failed for another reason.' : null
  return { evidence: describeLoad(load), doubt }
}

export function blameForLoad({ file, problem }: FailedLoad, project: string) {
  const isBundled = problem.code === 'missing-binary' && problem.bundle !== undefined
  const { on, reason } = { ...CAUSES[problem.code], ...(isBundled && { reason: 'It was bundled without its binary.' }) }
  const owner = ownerOf(file, project)
  const files = problem.code === 'library-clash' ? [file, problem.other] : []
  const suspects = files.map((one) => asCulprit(ownerOf(one, project)))
  const isUnderlinked = problem.code === 'missing-library' && problem.symbol !== null
  const blame: Blame = isUnderlinked
    ? { on: 'package', reason: 'Its binary was linked without a library or a source file that it needs.', suspects }
    : { on, reason, suspects }
  return { owner: file.endsWith('package.json') ? { ...owner, binary: owner.folder ?? file } : owner, blame }
}
