const { mkdtempSync, writeFileSync } = require('node:fs')
const { basename, join } = require('node:path')
const { ResolverFactory } = require('oxc-resolver')

let folder
module.exports = async (ctx) => {
  if (folder === undefined) {
    folder = mkdtempSync(join(ctx.tmpDir, 'project-'))
    writeFileSync(join(folder, 'kite.js'), '')
  }
  const resolver = new ResolverFactory({ extensions: ['.js'] })
  const found = [resolver.sync(folder, './kite'), await resolver.async(folder, './kite')]
  return found.map(({ path }) => basename(path))
}
