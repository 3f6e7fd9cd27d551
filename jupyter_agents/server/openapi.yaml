openapi: 3.1.0
info:
  title: jupyter_agents
  version: "1"
  description: >
    The public routes. Those under `_/` are private, and are not listed. Clients ignore fields and
    values that they do not know. `x-right` is the action that Jupyter's authorizer is asked about,
    on the resource `agents`.
servers:
  - url: "{base_url}api/agents"
    variables:
      base_url: { default: / }
security:
  - token: []

paths:
  /specs:
    get:
      summary: List the agents on offer
      x-right: read
      responses:
        "200":
          description: The agents
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Spec" } }
        default: &error { $ref: "#/components/responses/Error" }

  /sessions:
    get:
      summary: List the sessions, oldest first
      x-right: read
      responses:
        "200":
          description: The sessions
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Session" } }
        default: *error
    post:
      summary: Start a session
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Start" } } }
      responses:
        "201": &session { $ref: "#/components/responses/Session" }
        default: *error

  /sessions/{id}:
    parameters: [&id { $ref: "#/components/parameters/id" }]
    get:
      summary: Read a session
      x-right: read
      responses: { "200": *session, default: *error }
    patch:
      summary: Change a session's title, settings, folder or notebook
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Change" } } }
      responses: { "200": *session, default: *error }
    delete:
      summary: Stop a session and remove its history
      description: Its worktree and branch go too, unless they hold uncommitted or unmerged work.
      x-right: execute
      parameters:
        - name: discard
          in: query
          description: Remove the worktree and its branch even then
          schema: { enum: [0, 1] }
        - name: transcript
          in: query
          description: Also remove the agent's own transcripts, where the agent allows that
          schema: { enum: [0, 1] }
      responses: &done { "204": { description: Done }, default: *error }

  /sessions/{id}/stop:
    parameters: [*id]
    post:
      summary: End the agent and all that it started
      x-right: execute
      responses: { "200": *session, default: *error }

  /sessions/{id}/resume:
    parameters: [*id]
    post:
      summary: Start an ended session again, under the same id
      x-right: execute
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/ResumeBody" } } }
      responses: { "200": *session, default: *error }

  /sessions/{id}/interrupt:
    parameters: [*id]
    post:
      summary: End the turn, and cancel queued messages
      x-right: execute
      responses: *done

  /sessions/{id}/mode:
    parameters: [*id]
    post:
      summary: Switch between the terminal interface and headless
      description: >
        200 once switched. 202 if the switch waits for the turn to end. 409 if it would end
        background work and is not forced.
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/SwitchBody" } } }
      responses: { "200": *session, "202": *session, default: *error }

  /sessions/{id}/input:
    parameters: [*id]
    post:
      summary: Type raw keys; returns once they are queued
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/InputBody" } } }
      responses: *done

  /sessions/{id}/screen:
    parameters: [*id]
    get:
      summary: Read the terminal as text, in any state
      x-right: read
      parameters:
        - { name: scrollback, in: query, schema: { enum: [0, 1] }, description: 1 adds the history }
      responses:
        "200":
          description: The screen
          content: { application/json: { schema: { $ref: "#/components/schemas/ScreenText" } } }
        default: *error

  /sessions/{id}/conversation:
    parameters: [*id]
    get:
      summary: Read a page of the conversation; by default, its last 200 items
      x-right: read
      parameters:
        - name: after
          in: query
          description: Only items that changed after this seq
          schema: { type: integer, minimum: 0 }
        - name: before
          in: query
          description: Only items before this index
          schema: { type: integer, minimum: 0 }
        - name: limit
          in: query
          description: A page holds 1000 items at most
          schema: { type: integer, minimum: 1 }
      responses:
        "200":
          description: The page
          content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } }
        default: *error

  /sessions/{id}/messages:
    parameters: [*id]
    get:
      summary: List the messages that are scheduled or queued, or have failed
      x-right: read
      responses:
        "200":
          description: The messages
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Message" } }
        default: *error
    post:
      summary: Send a message; an interrupted session is resumed for it
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMessage" } } }
      responses:
        "200":
          description: The message as it stands
          content: { application/json: { schema: { $ref: "#/components/schemas/Message" } } }
        default: *error

  /sessions/{id}/messages/{message_id}:
    parameters:
      - *id
      - { name: message_id, in: path, required: true, schema: { type: string } }
    patch:
      summary: Change a scheduled message, or send it now
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/MessageChange" } } }
      responses:
        "200":
          description: The message as it stands
          content: { application/json: { schema: { $ref: "#/components/schemas/Message" } } }
        default: *error
    delete:
      summary: Cancel a message that has not been delivered
      x-right: execute
      responses: *done

  /sessions/{id}/attachments:
    parameters: [*id]
    post:
      summary: Store a file of up to 25 MB, for a message to name
      x-right: execute
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties: { file: { contentMediaType: application/octet-stream } }
      responses:
        "201":
          description: Its id
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
        default: *error

  /sessions/{id}/requests:
    parameters: [*id]
    get:
      summary: List what the agent waits for a person to answer
      x-right: read
      responses:
        "200":
          description: The open requests
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Request" } }
        default: *error

  /sessions/{id}/requests/{request_id}:
    parameters:
      - *id
      - { name: request_id, in: path, required: true, schema: { type: string } }
    post:
      summary: Answer a request; 409 if it is no longer open
      x-right: execute
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } }
      responses: *done

  /sessions/{id}/export:
    parameters: [*id]
    get:
      summary: Download the whole conversation. Pictures from the session's folder need `execute`
      x-right: read
      parameters:
        - { name: format, in: query, schema: { enum: [md, html, ipynb], default: md } }
      responses:
        "200":
          description: The file
          content: { text/markdown: {}, text/html: {}, application/x-ipynb+json: {} }
        default: *error

  /sessions/{id}/changes:
    parameters: [*id]
    get:
      summary: Show what has changed in the session's folder, since it began or in one turn
      x-right: execute
      parameters:
        - { name: turn, in: query, schema: { type: string }, description: "Only in this turn, or with `uncommitted` all that a commit would take" }
        - { name: file, in: query, schema: { type: string }, description: All of the file with this key }
      responses:
        "200":
          description: The changed files
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Changes" }
        default: *error

  /sessions/{id}/turns:
    parameters: [*id]
    get:
      summary: List the turns, each with the files that it changed
      x-right: execute
      responses:
        "200":
          description: The turns, oldest first
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Turn" } }
        default: *error

  /sessions/{id}/turns/{turn}/undo:
    parameters:
      - *id
      - { name: turn, in: path, required: true, schema: { type: string } }
    post:
      summary: Take back a turn's changes to files, and keep later work
      x-right: execute
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/UndoRequest" }
      responses:
        "200":
          description: What was done or, for a preview, would be
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Undo" }
        default: *error

  /sessions/{id}/fork:
    parameters: [*id]
    post:
      summary: Continue the conversation in a new session
      x-right: execute
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Fork" }
      responses:
        "201":
          description: The new session
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Session" }
        default: *error

  /search:
    get:
      summary: Find the newest titles, messages and outputs that hold all the words
      x-right: read
      parameters:
        - { name: q, in: query, required: true, schema: { type: string } }
        - { name: session, in: query, schema: { type: string }, description: Only in this one }
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 50 }
      responses:
        "200":
          description: The hits, newest first
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Hit" } }
        default: *error

  /sessions/{id}/terminal:
    parameters: [*id]
    get:
      summary: The terminal's websocket, whose frames are in docs/reference/rest.md
      x-right: execute
      responses: &socket { "101": { description: The socket is open }, default: *error }

  /events:
    get:
      summary: The websocket of changes, whose frames are in docs/reference/rest.md
      x-right: read
      responses: *socket

components:
  securitySchemes:
    token:
      type: apiKey
      in: header
      name: Authorization
      description: The word `token`, a space, and a token of the server or its hub

  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }

  responses:
    Session:
      description: The session
      content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
    Error:
      description: 400, 403, 404, 409, 413, 429 or 503, with a message that names the cause
      content:
        application/json:
          schema: { type: object, required: [message], properties: { message: { type: string } } }

  # The rest is written by `make generate`.
  schemas:
    Spec:
      description: An agent on offer. `reason` says why it is not available, and how to install it.
      type: object
      properties:
        name: {type: string}
        title: {type: string}
        available: {type: boolean}
        capabilities:
          type: array
          items:
            enum: [approvals, attachments, chat, conversations, effort, interrupt, live, model, permission_mode,
              remote, terminal]
        permission_modes:
          type: array
          items: {type: string}
        unasked_modes:
          type: array
          items: {type: string}
          description: The permission modes that turn approvals off. An interface asks before it chooses
            one.
        models:
          type: array
          items: {type: string}
        efforts:
          type: array
          items: {type: string}
        sandbox: {type: boolean, description: Whether it runs in the sandbox unless a launch says otherwise.}
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
      required: [name, title, available, capabilities, permission_modes, unasked_modes, models, efforts,
        sandbox, reason]
    Session:
      type: object
      properties:
        id: {type: string}
        agent: {type: string}
        title: {type: string}
        cwd: {type: string}
        notebook:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The notebook in which its tools work, as an absolute path.
        bound:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: When it was last bound.
        pinned: {type: boolean}
        provider: {type: string}
        sandbox: {type: boolean, description: Whether its agent runs in the built-in sandbox. This never
            changes.}
        state:
          enum: [exited, interrupted, pending, running, unreachable]
        status:
          enum: [idle, starting, unknown, waiting, working]
        asleep: {type: boolean, description: Whether its idle agent was ended to save memory. A message
            or a key wakes it.}
        mode:
          enum: [local, remote]
        pid:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        host_pid:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        exit_code:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        cols: {type: integer}
        rows: {type: integer}
        conversation_id:
          anyOf:
          - {type: string}
          - {type: 'null'}
        model:
          anyOf:
          - {type: string}
          - {type: 'null'}
        permission_mode:
          anyOf:
          - {type: string}
          - {type: 'null'}
        effort:
          anyOf:
          - {type: string}
          - {type: 'null'}
        permissions:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: What else the agent's own settings allow or deny, in words.
        pending_mode:
          anyOf:
          - enum: [local, remote]
          - {type: 'null'}
          description: Changes that are on disk, and take effect when the turn or the background work
            ends.
        pending_model:
          anyOf:
          - {type: string}
          - {type: 'null'}
        pending_permission_mode:
          anyOf:
          - {type: string}
          - {type: 'null'}
        pending_effort:
          anyOf:
          - {type: string}
          - {type: 'null'}
        capabilities:
          type: array
          items:
            enum: [approvals, attachments, chat, conversations, effort, interrupt, live, model, permission_mode,
              remote, terminal]
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why it is in this state or status, in words for a person.
        cause:
          anyOf:
          - enum: [folder_gone, host_silent, stopped]
          - {type: 'null'}
          description: The same for a program, where there is something for one to act on.
        warnings:
          type: array
          items: {type: string}
        created: {type: string}
        last_activity: {type: string}
        tokens:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: Tokens in the agent's context after its last reply.
        usage: {$ref: '#/components/schemas/Usage'}
        spending:
          type: array
          items: {$ref: '#/components/schemas/Spending'}
          description: Unlike `usage`, it leaves out what a continued or forked conversation had used
            before.
        background: {type: integer, description: 'How many background tasks a restart of the agent would
            end, and those that can be stopped.'}
        tasks:
          type: array
          items: {$ref: '#/components/schemas/Task'}
        left_running: {type: integer, description: How many runs the agent has left running in a kernel.
            A restart of the agent ends none.}
        waiting_for:
          type: array
          items: {type: string}
          description: What its scheduled messages wait for, such as "job 4711".
        last_line: {type: string, description: 'The end of the conversation, for lists.'}
        job:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The scheduler's job in which it runs, and when that job's time is up.
        job_ends:
          anyOf:
          - {type: string}
          - {type: 'null'}
        worktree:
          anyOf:
          - {$ref: '#/components/schemas/Worktree'}
          - {type: 'null'}
      required: [id, agent, title, cwd, notebook, bound, pinned, provider, sandbox, state, status, asleep,
        mode, pid, host_pid, exit_code, cols, rows, conversation_id, model, permission_mode, effort,
        permissions, pending_mode, pending_model, pending_permission_mode, pending_effort, capabilities,
        reason, cause, warnings, created, last_activity, tokens, usage, spending, background, tasks,
        left_running, waiting_for, last_line, job, job_ends, worktree]
    Start:
      description: A request for a new session.
      type: object
      properties:
        agent: {type: string}
        id: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$', description: A request with
            an id that exists starts nothing new.}
        args:
          type: array
          items: {type: string}
        cwd: {type: string, description: 'Absolute, or relative to the server''s root. So is `notebook`.'}
        notebook: {type: string}
        env:
          type: object
          additionalProperties: {type: string}
        cols: {type: integer, minimum: 1, maximum: 1000}
        rows: {type: integer, minimum: 1, maximum: 1000}
        title: {type: string, maxLength: 200}
        mode:
          enum: [local, remote]
        prompt: {type: string, description: The first message.}
        model: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        permission_mode: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        effort: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        conversation_id: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$',
          description: A conversation to continue.}
        provider: {type: string, description: '`local`, or a name in the setting Agents.providers.'}
        provider_options:
          type: object
          additionalProperties:
            anyOf:
            - {type: string, pattern: '^[\w.,:-]{0,200}$'}
            - {type: integer}
        worktree: {$ref: '#/components/schemas/NewWorktree'}
        sandbox: {type: boolean, description: 'Whether it runs in the built-in sandbox. By default,
            its profile or the settings say.'}
      required: [agent]
      additionalProperties: false
    Change:
      description: A change to a session. Fields that are left out stay as they are.
      type: object
      properties:
        title: {type: string, maxLength: 200}
        pinned: {type: boolean}
        model: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        permission_mode: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        effort: {type: string, maxLength: 200, pattern: '^[^-\s\x00-\x1f][^\s\x00-\x1f]*$'}
        cwd: {type: string, description: 'A new folder, for a session whose own has moved.'}
        notebook: {type: string, description: The notebook to bind. An empty path unbinds.}
      required: []
      additionalProperties: false
    ResumeBody:
      type: object
      properties:
        env:
          type: object
          additionalProperties: {type: string}
          description: These are laid over the variables that the session kept.
      required: []
      additionalProperties: false
    SwitchBody:
      type: object
      properties:
        mode:
          enum: [local, remote]
        force: {type: boolean}
      required: [mode]
      additionalProperties: false
    InputBody:
      type: object
      properties:
        data: {type: string}
      required: [data]
      additionalProperties: false
    ScreenText:
      description: What a terminal shows, after `offset` bytes of output.
      type: object
      properties:
        cols: {type: integer}
        rows: {type: integer}
        offset: {type: integer}
        text: {type: string}
      required: [cols, rows, offset, text]
    Page:
      description: Items in the order of their index. Ask for what came after `seq` to keep up.
      type: object
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Item'}
        seq: {type: integer}
      required: [items, seq]
    Message:
      description: Text on its way to an agent. `reason` says why it is held, or why it was not delivered.
      type: object
      properties:
        id: {type: string}
        text: {type: string}
        attachments:
          type: array
          items: {type: string}
        state:
          enum: [cancelled, delivered, failed, queued, scheduled]
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
        sent:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: When its delivery began. A message that is queued with this set is in doubt.
        after:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: 'What it was scheduled to wait for: as it was given, in words, and as the host
            checks it.'
        waits_for:
          anyOf:
          - {type: string}
          - {type: 'null'}
        condition:
          anyOf:
          - {type: object}
          - {type: 'null'}
        from_agent: {type: boolean, description: Whether the agent scheduled it for itself. Its text
            is then the agent's note.}
      required: [id, text, attachments, state, reason, sent, after, waits_for, condition, from_agent]
    NewMessage:
      type: object
      properties:
        id: {type: string}
        text: {type: string}
        attachments:
          type: array
          items: {type: string}
        after: {type: string, description: 'What to wait for: `kernel`, `job:ID`, `pid:N`, `session:ID`,
            `limit`, or `time:` and a time.'}
      required: []
      additionalProperties: false
    MessageChange:
      type: object
      properties:
        text: {type: string}
        now: {type: boolean, description: Send it without waiting any longer.}
      required: []
      additionalProperties: false
    Request:
      description: Something an agent waits for a person to answer. The host sets `id`.
      type: object
      properties:
        id: {type: string}
        kind:
          enum: [plan, question, tool]
        tool: {type: string}
        input: {type: object}
        decisions:
          type: array
          items:
            enum: [allow, allow_session, deny]
        grant:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: All that `allow_session` would permit. It completes "Allow ... for this session",
            and has rules and paths between backticks.
        asker:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The subagent that asks, if it is not the agent itself.
        questions:
          type: array
          items: {$ref: '#/components/schemas/Question'}
        view:
          anyOf:
          - {$ref: '#/components/schemas/ToolView'}
          - {type: 'null'}
      required: [id, kind, tool, input, decisions, grant, asker, questions, view]
    Answer:
      type: object
      properties:
        decision:
          enum: [allow, allow_session, deny]
        message: {type: string, description: The reason for a denial.}
        answers:
          type: object
          additionalProperties:
            type: array
            items: {type: string}
          description: By the text of each question.
      required: [decision]
      additionalProperties: false
    Changes:
      type: object
      properties:
        files:
          type: array
          items: {$ref: '#/components/schemas/FileChange'}
        more: {type: integer, description: How many more files have changed.}
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why there is nothing to compare.
      required: [files, more, reason]
    Turn:
      description: A prompt and what the agent did about it, or else an undo.
      type: object
      properties:
        id: {type: string}
        item:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The id of the prompt's item. An undo has none, nor has work that the agent began
            by itself.
        prompt: {type: string, description: The prompt's first words.}
        time: {type: string}
        end:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: The index of the conversation's last item as the turn ended. It is null until
            then.
        files:
          type: array
          items: {$ref: '#/components/schemas/FileChange'}
        more: {type: integer, description: How many more files it changed.}
        undoes:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The turn that this one takes back.
        undone:
          type: array
          items: {type: string}
          description: The keys of the files that have been taken back since.
        partly_undone:
          type: array
          items: {type: string}
          description: The keys of those in which some of the change has stayed, such as a cell that
            clashed.
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why its files are not known.
      required: [id, item, prompt, time, end, files, more, undoes, undone, partly_undone, reason]
    UndoRequest:
      type: object
      properties:
        file: {type: string, description: The path or the key of the one file to take back.}
        skip:
          type: array
          items: {type: string}
          description: The paths or the keys of files to leave as they are.
        preview: {type: boolean, description: 'Says what would be done, and does nothing.'}
        seen: {type: string, description: From a preview. The undo is refused if it would now do anything
            else.}
      required: []
      additionalProperties: false
    Undo:
      description: What an undo did, or would do.
      type: object
      properties:
        files:
          type: array
          items: {$ref: '#/components/schemas/FileUndo'}
        notes:
          type: array
          items: {type: string}
          description: Sentences on what no undo takes back.
        seen: {type: string}
        turn:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The undo's own turn, which can be undone. It is null if nothing was changed.
      required: [files, notes, seen, turn]
    Fork:
      description: A request for a new session that continues another.
      type: object
      properties:
        item: {type: string, description: 'The id or index of an item. The fork has that item''s whole
            turn, and no later one.'}
        before: {type: boolean, description: 'Stops before that turn instead, so that its prompt can
            be put another way.'}
        agent: {type: string}
        worktree: {type: boolean, description: 'A worktree, with the files as they were at that point.'}
      required: []
      additionalProperties: false
    Hit:
      description: 'A place where a search found all its words: an item, or else the session''s title.'
      type: object
      properties:
        session: {type: string}
        time: {type: string}
        excerpt: {type: string, description: The text around the first word.}
        item:
          anyOf:
          - {$ref: '#/components/schemas/Item'}
          - {type: 'null'}
          description: Without its input, output and view, which may be large.
      required: [session, time, excerpt, item]
    Usage:
      description: What the session has used so far. What the agent does not report is absent.
      type: object
      properties:
        context_window: {type: integer}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        limits:
          type: array
          items: {$ref: '#/components/schemas/Limit'}
      required: []
    Spending:
      description: What a session itself spent on one day. What the agent does not report is absent.
      type: object
      properties:
        day: {type: string, description: 'By the clock of the agent''s machine, such as 2026-12-29.'}
        turns: {type: integer}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
      required: [day]
    Task:
      description: Work that the agent has left running in the background.
      type: object
      properties:
        id: {type: string}
        text: {type: string}
      required: [id, text]
    Worktree:
      type: object
      properties:
        path: {type: string}
        branch: {type: string}
        repository: {type: string}
        new_branch: {type: boolean, description: 'Whether the branch was made for it, and so may be
            removed with it.'}
        source:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The checkout in which it was started, and the branch that its work is merged
            into.
        target:
          anyOf:
          - {type: string}
          - {type: 'null'}
        copied:
          type: array
          items: {type: string}
          description: The ignored files and folders that it was given, and those that nobody has decided
            about.
        linked:
          type: array
          items: {type: string}
        left_out:
          type: array
          items: {type: string}
        troubles:
          type: array
          items: {type: string}
          description: A sentence for each part that could not be set up.
        group:
          anyOf:
          - {type: string}
          - {type: 'null'}
      required: [path, branch, repository, new_branch, source, target, copied, linked, left_out, troubles,
        group]
    NewWorktree:
      description: A git worktree to make. A `branch` that does not exist starts from `base`, or from
        HEAD.
      type: object
      properties:
        branch: {type: string, maxLength: 200, pattern: '^[^\x00-\x1f]*$'}
        base: {type: string, maxLength: 200, pattern: '^[^\x00-\x1f]*$'}
        include:
          type: array
          items: {type: string, pattern: '^[^\x00]{1,1000}$'}
          description: Ignored files and folders to bring along, as paths from the top of the repository.
        group: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$', description: Sessions that
            were given the same task share this.}
      required: []
      additionalProperties: false
    Item:
      description: One entry of a conversation. The store sets `index` and `seq`, and `time` if it is
        empty.
      type: object
      properties:
        id: {type: string}
        kind:
          enum: [assistant, notice, thinking, tool, user]
        text: {type: string}
        index: {type: integer}
        seq: {type: integer}
        time: {type: string}
        tool: {type: string}
        input: {type: object}
        output: {type: string}
        state:
          enum: [done, failed, running]
        view: {$ref: '#/components/schemas/ToolView'}
        parent: {type: string, description: The tool item whose subagent made this step.}
        mark:
          enum: [divider, error, event, limit, unread]
          description: A notice may be an `error`, a `divider`, a wake-up's `event`, or about a usage
            `limit`. A user's message that the model never got is `unread`.
      required: [id, kind, text]
    Question:
      type: object
      properties:
        text: {type: string}
        options:
          type: array
          items: {$ref: '#/components/schemas/Option'}
        multiple: {type: boolean}
      required: [text, options, multiple]
    ToolView:
      description: A tool's input in a form that the chat can draw without knowing the agent.
      type: object
      properties:
        command: {type: string}
        edits:
          type: array
          items: {$ref: '#/components/schemas/Edit'}
        todos:
          type: array
          items: {$ref: '#/components/schemas/Todo'}
        markdown: {type: string}
        cells:
          type: array
          items: {$ref: '#/components/schemas/CellChange'}
        note: {type: string, description: What else the person should know before they allow it.}
      required: []
    FileChange:
      type: object
      properties:
        key: {type: string, description: 'Asks for this file. Unlike `path`, it is exact whatever bytes
            the name has.'}
        path: {type: string}
        status:
          enum: [added, deleted, modified, renamed]
        old_path: {type: string}
        added: {type: integer}
        removed: {type: integer}
        summary: {type: string, description: 'What there is to say beside the parts, or instead of them.'}
        parts:
          type: array
          items: {$ref: '#/components/schemas/Part'}
          description: None until the file is asked for by itself.
      required: [key, path, status]
    FileUndo:
      type: object
      properties:
        key: {type: string}
        path: {type: string}
        action:
          enum: [clash, delete, lost, merge, nothing, restore]
          description: A `merge` keeps later work. A file that is a `clash` or `lost` is left as it
            is.
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why the file, or some of its cells, are left as they are.
        unnamed: {type: boolean, description: 'No tool call of the turn names the file, so a script
            or another program has written it.'}
      required: [key, path, action, reason, unnamed]
    Limit:
      description: A limit of the person's plan, and the time at which it starts afresh.
      type: object
      properties:
        name: {type: string}
        used_percent: {type: number}
        resets: {type: string}
      required: [name]
    Option:
      type: object
      properties:
        label: {type: string}
        description: {type: string}
      required: [label, description]
    Edit:
      description: Text replaced in a file. A new file has an empty `old`.
      type: object
      properties:
        path: {type: string}
        old: {type: string}
        new: {type: string}
      required: [path, old, new]
    Todo:
      type: object
      properties:
        text: {type: string}
        state:
          enum: [completed, in_progress, pending]
      required: [text, state]
    CellChange:
      description: What a tool would do to one cell. `number` counts from 1, and `old` is the present
        source.
      type: object
      properties:
        action:
          enum: [delete, edit, insert, move, run]
        notebook: {type: string}
        cell:
          anyOf:
          - {type: string}
          - {type: 'null'}
        number:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        old: {type: string}
        new: {type: string}
      required: [action, notebook, cell, number, old, new]
    Part:
      description: The text of a file, or a part of a notebook, which has a title.
      type: object
      properties:
        title: {type: string}
        lines:
          type: array
          items: {$ref: '#/components/schemas/Line'}
        figures:
          type: array
          items: {$ref: '#/components/schemas/Figure'}
        is_output: {type: boolean}
      required: []
    Line:
      description: '`number` is the line''s number now or, if it was removed, before.'
      type: array
      prefixItems:
      - enum: [added, note, removed, same]
      - anyOf:
        - {type: integer}
        - {type: 'null'}
      - {type: string}
      minItems: 3
    Figure:
      type: object
      properties:
        kind:
          enum: [added, removed]
        url: {type: string}
      required: [kind, url]
