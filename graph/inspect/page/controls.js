import { h, fill, problem } from './dom.js';

export const field = (name, control, hint) => h('label.field', h('span', name), control, hint && h('small', hint));

/**
 * A form that submits once at a time and shows what went wrong, keeping what was
 * typed. buttons is a label, or elements of which the pressed one is passed on.
 */
export function form(fields, buttons, submit) {
  const outcome = h('div.contents');
  let busy = false;
  const element = h('form', {
    onsubmit: async event => {
      event.preventDefault();
      if (busy) return;
      element.ariaBusy = busy = true;
      fill(outcome);
      try {
        await submit(event.submitter);
      } catch (error) {
        fill(outcome, problem(error.message));
      }
      element.ariaBusy = busy = false;
    },
  }, fields, outcome, h('div.buttons', typeof buttons === 'string' ? h('button.primary', buttons) : buttons));
  return element;
}

function modal(title, draw) {
  const close = () => element.close();
  const element = h('dialog', { 'aria-label': title, onclose: () => element.remove() }, h('h2', title), draw(close));
  document.body.append(element);
  element.showModal();
}

/** A form in a dialog, which closes when submit succeeds. */
export function dialog(title, fields, button, submit) {
  modal(title, close => form(fields, [button, h('button', { type: 'button', onclick: close }, 'Close')], async () => {
    await submit();
    close();
  }));
}

/** A button that tells of its failure in a dialog. */
export function action(name, act, selector = 'button') {
  const onclick = async () => {
    try {
      await act();
    } catch (error) {
      modal('That did not work', close => [problem(error.message), h('div.buttons', h('button', { onclick: close }, 'Close'))]);
    }
  };
  return h(selector, { type: 'button', onclick }, name);
}

/** Links to other pages of a list. Each is [label, href], or falsy. */
export function pager(...links) {
  return links.some(Boolean) && h('nav.buttons.pager', { 'aria-label': 'Pages' },
    links.filter(Boolean).map(([name, href]) => h('a.button', { href }, name)));
}
