#ifndef FERRY_REPORT_TEXT_H
#define FERRY_REPORT_TEXT_H

/* Puts '?' for control characters and for bytes that are not UTF-8, so that a name from a program or
 * a file is fit for JSON and cannot command a terminal. */
void cleanText(char *text);

#endif
