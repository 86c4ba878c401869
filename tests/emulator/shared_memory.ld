/* Gathers the variables that language.hpp tags as __shared__, so that they can be spoiled. */
SECTIONS {
  .static_shared (NOLOAD) : ALIGN(64) {
    HIDDEN(static_shared_begin = .);
    *(.bss.*B6shared*)
    . = ALIGN(64);
    HIDDEN(static_shared_end = .);
  }
}
INSERT BEFORE .bss;
