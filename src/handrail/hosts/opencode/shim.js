// OpenCode's events, passed to `Conversation`. OpenCode runs on without a plugin that fails to load, so nothing here can.
import { isMainThread } from 'node:worker_threads'

const ANSWERED = 'Handrail has answered this command.'

// Tells the person something by a message that stays in their session, and is never sent to the model.
class Transcript {
  #client
  #id
  #chosen
  #isBusy = false
  #held = []

  constructor(client, { id, agent }) {
    this.#client = client
    this.#id = id
    this.#chosen = { agent }
  }

  // The latest message sets the session's agent and model, so ours repeats what the person chose.
  turnBegins({ agent, model }) {
    this.#chosen = { agent, model: { providerID: model.providerID, modelID: model.modelID }, variant: model.variant }
    this.#isBusy = true
  }

  async turnEnds() {
    this.#isBusy = false
    for (const text of this.#held.splice(0)) await this.#add(text)
  }

  // During a turn a message would set the model off again, so it waits, and a toast stands in for it.
  async tell(text) {
    if (isMainThread) console.error(text) // under the terminal UI, plugins run in a worker
    if (!this.#isBusy) return this.#add(text)
    this.#held.push(text)
    await this.#client.tui.showToast({ body: { message: text, variant: 'warning' } })
  }

  #add(text) {
    const body = { ...this.#chosen, noReply: true, parts: [{ type: 'text', text, ignored: true }] }
    return this.#client.session.prompt({ path: { id: this.#id }, body })
  }
}

export const Handrail = async ({ client, directory }) => {
  const sessions = new Map()
  const hearing = new Set()
  const env = {}

  function of(id) {
    if (!sessions.has(id)) {
      sessions.set(id, join(id))
      sessions.get(id).catch(() => sessions.delete(id))
    }
    return sessions.get(id)
  }

  // A sub-agent has a session of its own, below the one that the person began.
  async function join(id) {
    const { data } = await client.session.get({ path: { id }, throwOnError: true })
    const parent = data.parentID && (await of(data.parentID))
    const { root = id, person = new Transcript(client, data) } = parent || {}
    const caller = { session: root, subagent: parent ? id : '', cwd: directory }
    return { root, person, conversation: new Conversation({ ...caller, env, person }) }
  }

  async function hear({ type, properties }) {
    const { part, sessionID = part?.sessionID } = properties ?? {}
    if (!sessions.has(sessionID)) return
    const { root, person, conversation } = await of(sessionID)
    if (part?.type === 'tool' && part.state.status === 'error') await conversation.after(part.callID, false)
    else if (type === 'permission.asked') await conversation.prompted()
    else if (type === 'session.idle') await Promise.all([root === sessionID && person.turnEnds(), conversation.end()])
  }

  function offered({ name, description }) {
    const execute = async (input, { sessionID }) => (await of(sessionID)).conversation.runTool(name, input)
    return [name, { description, args: {}, execute }]
  }

  return {
    tool: Object.fromEntries(SETUP.tools.map(offered)),

    // Given as `args`, each parameter would be required.
    async 'tool.definition'({ toolID }, definition) {
      const own = SETUP.tools.find(({ name }) => name === toolID)
      if (own) definition.jsonSchema = own.parameters
    },

    async config(config) {
      if (config.shell) env.SHELL = config.shell
      config.command = { ...config.command, handrail: { template: '/handrail', description: COMMAND_DESCRIPTION } }
    },

    async 'command.execute.before'({ command, sessionID, arguments: line }) {
      if (command !== 'handrail') return
      const { person, conversation } = await of(sessionID)
      await person.tell(await conversation.command(line))
      throw new Error(ANSWERED) // the only way to keep a command from the model
    },

    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      const guidance = sessionID && (await (await of(sessionID)).conversation.guidance())
      if (guidance) system.push([system.pop(), guidance].join('\n\n')) // some models take only one system message
    },

    // OpenCode marks what it writes itself, such as the news that a sub-agent has finished.
    async 'chat.message'({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => !part.synthetic && !part.ignored)
      const { root, person, conversation } = await of(sessionID)
      if (root !== sessionID || typed.length === 0) return
      person.turnBegins(message)
      if (await conversation.prompt(typed.map((part) => part.text ?? part.prompt ?? '').join('\n'))) {
        await person.turnEnds()
        throw new Error(ANSWERED)
      }
      const text = conversation.takeNotes()
      if (text) parts.push({ id: `${parts.at(-1).id}h`, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },

    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      const reason = await (await of(sessionID)).conversation.before(callID, tool, args)
      if (reason !== undefined) throw new Error(reason)
    },

    async 'tool.execute.after'({ sessionID, callID }) {
      await (await of(sessionID)).conversation.after(callID, true)
    },

    event({ event }) {
      const log = (error) => client.app.log({ body: { service: 'handrail', level: 'error', message: String(error) } })
      const heard = hear(event).catch(log).finally(() => hearing.delete(heard))
      hearing.add(heard)
    },

    // OpenCode does not wait for `event`, and `opencode run` exits as soon as its session is idle.
    dispose: () => Promise.allSettled(hearing),
  }
}
