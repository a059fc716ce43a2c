/** Doubles Node's start-up time, so nothing that is measured gets it. A download may need it. */
export const EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS ?? ''

/** These would slow Node's start, select cells, or colour output that is searched. */
const DISTURBING = /^(NODE_EXTRA_CA_CERTS|NODE_OPTIONS|NODE_V8_COVERAGE|FORCE_COLOR|ISOMATRIX_(?!CACHE$).*)$/

/** Sets the environment that isomatrix and its peers alike inherit. */
export function levelEnvironment() {
  for (const name of Object.keys(process.env)) if (DISTURBING.test(name)) delete process.env[name]
  process.env.NO_COLOR = '1'
}
