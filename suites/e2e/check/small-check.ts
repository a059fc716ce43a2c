// A short check of one workload, in chosen modes.
import { addonProject, checkJson } from './support.js'

export const SMALL = ['--workload', 'w', '--workers', '2', '--iterations', '4']
export const checked = (binary, source, modes, ...flags) =>
  checkJson(addonProject(binary, { 'w.cjs': source }), ['addon', 'w.cjs', '--mode', modes, ...SMALL, ...flags])
export const ONCE = ['--repeat', '1']
