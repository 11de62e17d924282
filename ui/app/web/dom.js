// Building elements. Strings only ever become text nodes or attribute values, so users' text cannot become markup.

/** An element from "tag.class.class". Properties that are functions are listeners, and the rest attributes. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value === "function") element[key] = value;
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(key, value);
  }
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. Lists are flattened, and empty values left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** One of the Material Symbols, whose font Streamlit serves. */
export const icon = (name) => el("span.icon", { "data-icon": name, "aria-hidden": "true" });

export const iconButton = (name, label, onclick) =>
  el("button.round", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export const button = (label, onclick, iconName) =>
  el("button.pill", { type: "button", onclick }, icon(iconName), label);

export const percent = (share) => `${Math.round(100 * share)}%`;

/** It is this element that scrolls, and not the window. */
export const scroller = () => document.querySelector("[data-testid=stMain]");

export const isTyping = (event) => event.target.matches("input, textarea, select");

const mounted = new WeakMap();

/**
 * The default export of a Streamlit component whose state outlives its data. Streamlit calls it again for each new
 * `data`; `create(root)` runs only the first time, and returns an object with `update(component)` and `destroy()`.
 */
export const lasting = (create) => (component) => {
  const parent = component.parentElement;
  if (!mounted.has(parent)) mounted.set(parent, create(parent.appendChild(el("div.nscl"))));
  const instance = mounted.get(parent);
  instance.update(component);
  return () => {
    if (!parent.isConnected) instance.destroy?.();
  };
};

/** The same for a component that is simply drawn from its data. */
export const drawnFrom = (draw) =>
  lasting((root) => {
    let last = null;
    return {
      update({ data }) {
        const text = JSON.stringify(data);
        if (text !== last) fill(root, draw(data));
        last = text;
      },
    };
  });
