/* Writes the ledger as XML. xmlInitParser is called once. */
#include <stdlib.h>

#include <libxml/hash.h>

struct writer {
  xmlHashTablePtr accounts;
  int xmlFreeDoc;
};

int export_accounts(struct writer *writer) {
  xmlInitParser();  //! xmlInitParser
  writer->xmlFreeDoc = xmlHashSize(writer->accounts);
  return writer->xmlFreeDoc;
}
