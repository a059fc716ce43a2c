import { readSettingsFile } from '../../host/json-file.js'
import { UsageError } from '../../model/errors.js'
import { existingFile, shownPath } from '../config/files.js'
import { checkKeys } from '../config/names.js'
import type { Setting } from '../config/settings.js'
import { parseBytes, parseNumber } from '../config/units.js'
import type { HostProfile } from './model.js'

/** Reads a file such as `{ "speed": 2, "bandwidth": "200M/s" }`. */
export function readHostProfile({ value, baseDir, where }: Setting<string>): HostProfile {
  const file = existingFile(value, baseDir, where)
  const name = shownPath(file)
  const profile = readSettingsFile(file, name)
  if (typeof profile !== 'object' || profile === null || Array.isArray(profile)) {
    throw new UsageError(`Expected an object in ${name}. Give one such as { "speed": 2, "bandwidth": "200M/s" }.`)
  }
  checkKeys(profile, ['speed', 'bandwidth'], name)
  const { speed = 1, bandwidth } = profile as Record<string, unknown>
  const amountOf = (given: unknown) => (typeof given === 'number' ? given : String(given).replace(/\/s$/, ''))
  return {
    speed: parseNumber(amountOf(speed), `"speed" of ${name}`, 0.001, 1000),
    bandwidth: bandwidth === undefined ? null : parseBytes(amountOf(bandwidth), `"bandwidth" of ${name}`),
  }
}
