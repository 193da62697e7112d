/* For the CPU device's image. Its link is given the program's libraries, and with them the code that starts
 * AddressSanitizer, in a section that only a program may have. */
SECTIONS { /DISCARD/ : { *(.preinit_array) } } INSERT BEFORE .text
