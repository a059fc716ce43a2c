// `check` names each cause in a binary without symbols.
import { expect, test } from 'vitest'
import { CASES, checkOf, stripped } from '../e2e/check/cause-cases.js'
import { addonProject, checkJson } from '../e2e/check/support.js'

test.for(CASES)('$cause is named in a binary without symbols', async (entry) => {
  const { id, binary, files, args } = checkOf(entry)
  const { cells } = await checkJson(await stripped(addonProject(binary, files)), args)
  expect(cells[id]).toMatchObject({ outcome: entry.outcome, cause: { code: entry.cause } })
})
