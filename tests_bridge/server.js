// flying-squid on a free port of 127.0.0.1, with no login check. Prints the port, and stops when its input closes.
const squid = require('flying-squid')
const defaults = require('flying-squid/config/default-settings.json')

const server = squid.createMCServer({
  ...defaults,
  host: '127.0.0.1',
  port: 0,
  'online-mode': false,
  'everybody-op': true,
  'view-distance': 4,
  version: '1.19.2',
  logging: false,
  worldFolder: undefined,
  generation: { name: 'superflat', options: {} }
})
server.on('listening', port => process.stdout.write(`\nport ${port}\n`))
process.stdin.on('end', () => process.exit()).resume()
