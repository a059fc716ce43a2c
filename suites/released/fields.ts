// The fields of a JSON result that the released docs name. Any other field is free to change.
const keys = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, true]))

export const STACK = { frames: true, nativeFrames: keys('library function offset source unloaded') }

const CELL = {
  ...keys(`id backend mode workload runtime plan ok expected mismatch totalDurationMs metrics trial startedAt durationMs
    outcome message phase worker signal exitCode layer compared stdout stderr notices keptFolder`),
  trials: keys('total unexpected outcomes bound'),
  artifacts: keys('path sha256'),
  faults: keys('outcome signal message'),
  workers: {},
  main: {},
  stacks: STACK,
  cause: keys('code evidence remedy workaround suspected'),
}

const CHECK = { owners: true, uses: keys('verdict condition') }

export const RESULT = {
  ...keys('ok exitCode complete unfinished seed startedAt durationMs notices provenance'),
  cells: CELL,
  check: CHECK,
}

const BLAMED = { ...CELL, culprit: keys('package version binary via'), blame: keys('reason suspects') }
const SCANNED = { ...CHECK, ...keys('via backend isOwn problem brokenWorkload runtimeProblems workloads noCalls') }

/** For a run in which every cell crashes in a package. */
export const FIELDS = {
  run: { ...RESULT, cells: BLAMED },
  exec: { ...RESULT, cells: { ...BLAMED, testFile: true, scene: {}, advice: keys('now next') } },
  check: RESULT,
  scan: { ...RESULT, scan: SCANNED, clashes: true, gaps: true },
}

/** The paths of those of these fields that a value lacks. A list is searched item by item, and null lacks nothing. */
export function missing(fields, value, path = '') {
  if (fields === true || value === null) return []
  if (Array.isArray(value)) return value.flatMap((item) => missing(fields, item, `${path}[]`))
  return Object.entries(fields).flatMap(([key, inner]) =>
    key in value ? missing(inner, value[key], `${path}.${key}`) : [`${path}.${key}`],
  )
}

/** A value with only those of these fields that it has. */
export function only(fields, value) {
  if (fields === true || value === null) return value
  if (Array.isArray(value)) return value.map((item) => only(fields, item))
  const present = Object.entries(fields).filter(([key]) => key in value)
  return Object.fromEntries(present.map(([key, inner]) => [key, only(inner, value[key])]))
}
