// musl, the C library of Alpine.
import { expect, test } from 'vitest'
import { SWEEP, testFaults, testSweep, tryGuest } from './guests.js'

const mislaid = 'cd node_modules/isomatrix/dist/native; mv linux-x64-musl linux-x64; isomatrix doctor --all'
const collect = 'isomatrix run healthy/healthy.cjs --mode collect --workers 1 --iterations 1 --reporter json'
const guest = await tryGuest('musl', { commands: { ...SWEEP, collect, mislaid } })

testFaults(guest, 'linux-x64-musl')
testSweep(guest)

test('musl never unloads a library, so code that outlives its worker is safe', () => {
  expect(guest.cells('threads').unloaded.outcome).toBe('passed')
})

test('collect says that it could not overwrite freed memory', () => {
  expect(guest.cells('collect').healthy.notices).toContainEqual(expect.stringMatching(/was not overwritten/))
})

test('binaries for glibc are not used, and doctor says why', () => {
  expect(guest.stdout('mislaid')).toMatch(/✗ os-fork .*\n.*has it for glibc, and this system uses musl/)
})
