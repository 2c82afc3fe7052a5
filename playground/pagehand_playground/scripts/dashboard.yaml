# The first rule that matches plays, so those that carry a name or a title come before the loose ones.
rules:
  - when: >-
      (?x) \b(?:add|create)\s+(?:(?:a|the)\s+)?(?:new\s+)?task:?\s+(?:(?:called|named)\s+)?
      (?P<q>["“'])?(?P<title>.+)(?(q)["”'])
      \s+(?:to|in)\s+(?:the\s+)?(?:project\s+)?(?P<r>["“'])?(?P<project>.+?)(?(r)["”'])(?:\s+project)?(?:,?\s+please)?[.!?]*$
    steps: &add_task
      - call: add_task
        arguments: { project: "{{ project }}", title: "{{ title }}" }
      - say: Added “{{ result.added | plain }}” to **{{ result.project | plain }}**.

  - when: >-
      (?x) \b(?:create|add|make|start|new)\s+(?:an?\s+)?(?:new\s+)?project:?\s+(?:(?:called|named|for)\s+)?
      (?P<q>["“'])?(?P<name>.+?)(?(q)["”'])(?:,?\s+please)?[.!?]*$
    steps:
      - call: create_project
        arguments: { name: "{{ name }}" }
      - say: Created **{{ result.created | plain }}**.

  - when: >-
      (?x) \b(?:rename|change\s+the\s+name\s+of)\s+(?:the\s+)?(?:project\s+)?(?P<q>["“'])?(?P<project>.+?)(?(q)["”'])(?:\s+project)?
      \s+(?:to|as)\s+(?P<r>["“'])?(?P<name>.+?)(?(r)["”'])(?:,?\s+please)?[.!?]*$
    steps:
      - call: rename_project
        arguments: { project: "{{ project }}", name: "{{ name }}" }
      - say: Renamed {{ result.was | plain }} to **{{ result.name | plain }}**.

  - when: >-
      (?x) \b(?:delete|remove)\s+(?:the\s+)?(?:project\s+)?(?:called\s+)?
      (?P<q>["“'])?(?P<project>.+?)(?(q)["”'])(?:\s+project)?(?:,?\s+please)?[.!?]*$
    steps:
      - call: delete_project
        arguments: { project: "{{ project }}" }
      - say: Deleted **{{ result.deleted | plain }}**.

  - when: >-
      (?x) \b(?:search|find|look\s+for)\s+(?!.*invoice)(?:(?:my\s+)?projects\s+)?(?:(?:for|about|with)\s+)?
      (?P<q>["“'])?(?P<query>.+?)(?(q)["”'])(?:,?\s+please)?[.!?]*$
    steps:
      - call: search_projects
        arguments: { query: "{{ query }}" }
      - say: |
          {% set count = result.projects | length %}
          {{ count or "No" }} project{{ " matches" if count == 1 else "s match" }} “{{ query | plain }}”{{ ":" if count else "." }}

          {% for project in result.projects %}
          - **{{ project.name | plain }}**
          {% endfor %}

  - when: ^add\s+(?P<title>.+)\s+to\s+(?P<project>.+?)[.!?]*$
    steps: *add_task

  - when: \b(?:upgrade|downgrade|switch|change|move)\b.*\b(?P<plan>starter|team|business)\b
    steps:
      - { call: show_view, arguments: { view: billing } }
      - { call: change_plan, arguments: { plan: "{{ plan | title }}" } }
      - say: You are now on the **{{ result.plan }}** plan, at ${{ result.dollars_per_month }} a month.

  - when: \b(?:invoices?|bills|receipts?)\b
    steps:
      - { call: show_view, arguments: { view: billing } }
      - { call: list_invoices }
      - { call: show_view, arguments: { view: projects } }
      - say: |
          You are on the **{{ results[1].result.plan }}** plan. These are your invoices:

          | Invoice | Date | Amount | Status |
          |---|---|--:|---|
          {% for invoice in results[1].result.invoices %}
          | {{ invoice.number }} | {{ invoice.date }} | ${{ invoice.dollars }} | {{ invoice.status }} |
          {% endfor %}

  - when: \b(?:open|(?:go|back)\s+to|switch\s+to|show(?=.*billing))\b.*\b(?P<view>billing|projects)\b
    steps:
      - { call: show_view, arguments: { view: "{{ view | lower }}" } }
      - say: The {{ result.view }} view is open.

  - when: \b(?:list|show|what|which|many|see)\b.*\b(?:projects|working on)\b|^(?:my )?projects\W*$
    steps:
      - call: list_projects
      - say: |
          {% set count = result.projects | length %}
          You have {{ count or "no" }} project{{ "" if count == 1 else "s" }}{{ ":" if count else "." }}

          {% for project in result.projects %}
          - **{{ project.name | plain }}**: {{ project.tasks | selectattr("done") | list | length }} of {{ project.tasks | length }} tasks done
          {% endfor %}
