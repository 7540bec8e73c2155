// The bot behind bridge.py. It reads one JSON request a line and answers each with {result} or {error}.
// When its input closes, it clears the site and leaves.
const { createRequire } = require('node:module')
const { createInterface } = require('node:readline')
const { setTimeout: sleep } = require('node:timers/promises')

const fromUser = createRequire(process.cwd() + '/')
const fromMineflayer = createRequire(fromUser.resolve('mineflayer'))
const { Vec3 } = fromMineflayer('vec3')

const NAME = 'scrimmage'
const HAND = 36
const SIDES = { N: [0, 0, -1], S: [0, 0, 1], E: [1, 0, 0], W: [-1, 0, 0] }
const AXES = { y: [[0, -1, 0], [0, 1, 0]], x: [SIDES.E, SIDES.W], z: [SIDES.N, SIDES.S] }
const COMPASS = { north: 'N', south: 'S', east: 'E', west: 'W' }

let bot, site, lost
let lift = 0 // The server's ground less the blueprints'.

const at = ([x, y, z]) => new Vec3(x, y + lift, z)
const isAir = position => bot.blockAt(position).name.endsWith('air')

async function until (condition, failure, seconds = 30) {
  for (const deadline = Date.now() + seconds * 1000; !condition(); await sleep(10)) {
    if (lost || Date.now() > deadline) throw new Error(lost ?? failure)
  }
}

// Asked again each second, as a server may put a player who has just joined back at the spawn.
async function teleport (to) {
  let asked = 0
  await until(() => {
    if (bot.entity.position.distanceTo(to) < 0.1) return true
    if (Date.now() - asked > 1000) {
      asked = Date.now()
      bot.chat(`/tp ${to.x.toFixed(1)} ${to.y.toFixed(1)} ${to.z.toFixed(1)}`)
    }
  }, `/tp did nothing. On the server, run: op ${NAME}`)
}

function describe (position) {
  const block = bot.blockAt(position)
  const { facing, axis } = block.getProperties()
  return [block.name, COMPASS[facing] ?? axis ?? 'A']
}

function blocksOn ({ lowest, highest }) {
  const found = []
  for (let y = lowest[1]; y <= highest[1]; y++) {
    for (let x = lowest[0]; x <= highest[0]; x++) {
      for (let z = lowest[2]; z <= highest[2]; z++) {
        const position = at([x, y, z])
        if (bot.world.getBlockStateId(position) && !isAir(position)) found.push([x, y, z, ...describe(position)])
      }
    }
  }
  return found
}

async function join ({ host, port, lowest, highest }) {
  bot = fromUser('mineflayer').createBot({ host, port, username: NAME, auth: 'offline', physicsEnabled: false })
  let spawned = false
  bot.once('spawn', () => { spawned = true })
  bot.on('error', error => { lost ??= error.message })
  bot.on('kicked', reason => { lost ??= `the bot was kicked (is online-mode off?): ${JSON.stringify(reason)}` })
  bot.on('end', () => { lost ??= 'the connection ended' })
  await until(() => spawned && bot.blockAt(bot.entity.position), 'the bot never spawned', 60)
  if (bot.game.gameMode !== 'creative') bot.chat('/gamemode creative')
  await until(() => bot.game.gameMode === 'creative', `/gamemode did nothing. On the server, run: op ${NAME}`)

  const middle = new Vec3((lowest[0] + highest[0]) / 2, bot.entity.position.y, 0).floored()
  await teleport(middle.offset(0.5, 0, 0.5))
  for (let x = lowest[0]; x <= highest[0]; x++) {
    for (let z = lowest[2]; z <= highest[2]; z++) {
      await until(() => bot.blockAt(new Vec3(x, middle.y, z)), 'the site never loaded')
    }
  }
  const corner = new Vec3(lowest[0], bot.game.minY + bot.game.height - 1, lowest[2])
  while (corner.y > bot.game.minY && isAir(corner)) corner.y--
  lift = corner.y + 1 - lowest[1]
  const [first] = blocksOn({ lowest, highest })
  if (first) throw new Error(`the site must be flat and empty, but has ${first[3]} at ${at(first)}. Use a superflat world.`)
  site = { lowest, highest } // Only now is whatever stands there ours to clear.
  bot.setControlState('sneak', true) // Or a click on a trapdoor would open it.
}

// Which way a block faces depends on its kind, the face clicked and where the player stands, so the ways are tried.
async function place ({ cell, item, facing }) {
  const target = at(cell)
  const kind = bot.registry.itemsByName[item]
  if (!kind || !isAir(target)) return
  if (bot.heldItem?.type !== kind.id) {
    const Item = fromMineflayer('prismarine-item')(bot.registry)
    bot.setQuickBarSlot(0)
    await bot.creative.setInventorySlot(HAND, new Item(kind.id, 64))
  }
  const supports = (AXES[facing] ?? Object.values(AXES).flat())
    .map(step => bot.blockAt(target.offset(...step)))
    .filter(block => block.boundingBox === 'block')
  const looks = facing in SIDES ? [SIDES[facing], ...Object.values(SIDES), SIDES[facing]] : [SIDES.N]
  for (const [x, , z] of looks) {
    for (const support of supports) {
      if (!isAir(target)) await dig({ cell })
      await teleport(target.offset(0.5 - 2 * x, 0, 0.5 - 2 * z))
      const face = target.minus(support.position)
      await bot._placeBlockWithOptions(support, face, { forceLook: true }).catch(() => {})
      if (!isAir(target) && (facing === 'A' || [facing, 'A'].includes(describe(target)[1]))) return
    }
  }
}

async function dig ({ cell }) {
  const target = at(cell)
  if (isAir(target)) return
  if (bot.entity.position.distanceTo(target) > 3.5) await teleport(target.offset(0.5, 1, 0.5))
  await bot.dig(bot.blockAt(target), true)
}

async function main () {
  const actions = { join, place, dig, read: () => blocksOn(site) }
  const answer = reply => process.stdout.write(JSON.stringify(reply) + '\n')
  console.log = console.error // The libraries print.
  process.stdout.on('error', () => {})
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      const request = JSON.parse(line)
      const result = await actions[request.action](request)
      answer(lost ? { error: lost } : { result })
    } catch (error) {
      answer({ error: error.message })
    }
  }
  if (!site || lost) return
  setTimeout(() => process.exit(1), 100_000)
  for (const cell of blocksOn(site).reverse()) await dig({ cell })
  await teleport(bot.entity.position.offset(0, 2, 0)) // Its answer shows that the server has had every dig.
  bot.quit()
  await until(() => lost, 'the bot could not leave', 5)
}

main().finally(() => process.exit())
