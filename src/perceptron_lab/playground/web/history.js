// Earlier and later states, for undo and redo.

const MOST_STATES = 500;

export class History {
  earlier = [];
  later = [];
  #gesture = null;

  // Keeps `state` before it is changed. A gesture, such as one drag, is kept once.
  record(state, gesture) {
    if (gesture && gesture === this.#gesture) return false;
    this.#gesture = gesture;
    this.earlier = [...this.earlier.slice(1 - MOST_STATES), state];
    this.later = [];
    return true;
  }

  // The state this many changes on from `state`, or back if negative. Null if there is none.
  // `beyond` is added where the states run out, as they do after a reload.
  travel(state, steps, beyond) {
    const states = [...this.earlier, state, ...this.later];
    let index = this.earlier.length + steps;
    if (!states[index]) {
      if (!beyond) return null;
      index = steps < 0 ? 0 : states.length;
      states.splice(index, 0, beyond);
    }
    [this.earlier, this.later, this.#gesture] = [states.slice(0, index), states.slice(index + 1), null];
    return states[index];
  }
}
