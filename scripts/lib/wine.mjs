// Runs Windows programs under the Wine that scripts/install-wine.mjs sets up.
import { join } from 'node:path'

export const WINE = '/usr/lib/wine/wine64'
export const MINGW = 'x86_64-w64-mingw32'

/**
 * A path as Windows programs see it.
 * @param {string} path
 */
export const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`

/**
 * How to run a program with no network.
 * @param {string} folder What scripts/install-wine.mjs printed.
 * @param {string[]} words `WINE` and a Windows program, or `wineserver` and its flags.
 */
export function underWine(folder, words) {
  const unshare = ['unshare', ...(process.getuid?.() === 0 ? [] : ['--map-current-user']), '--net']
  const inherited = Object.entries(process.env).filter(([name]) => ['PATH', 'HOME'].includes(name))
  const env = {
    ...Object.fromEntries(inherited),
    LANG: 'C.UTF-8',
    WINEPREFIX: join(folder, 'prefix'),
    WINEPATH: windowsPath(join(folder, 'node/bin')),
    WINEDEBUG: '-all',
    // Wine would offer to download .NET and a browser, and would hold a crashed process for its debugger.
    WINEDLLOVERRIDES: 'mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d',
  }
  return { command: [...unshare, ...words], env }
}
