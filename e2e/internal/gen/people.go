package gen

import (
	"fmt"
	"strings"
)

const groupSize = 4

func (g Grid) writePeople(w *writer) {
	w.reseed(g, 0)
	w.entry("", "dc", "example", "dcObject", "organization")
	w.text("o", "Example Collaboration")

	people := w.entry(PeopleSuffix, "ou", "People", "top", "organizationalUnit")
	members := make([]string, Users)
	for number := range members {
		members[number] = writePerson(w, people, number)
	}
	writeAwkwardNames(w, people)

	groups := w.entry(PeopleSuffix, "ou", "Groups", "organizationalUnit")
	for number := range Users / groupSize {
		w.entry(groups, "cn", fmt.Sprintf("Team %d", number), "groupOfNames")
		w.text("member", members[number*groupSize:(number+1)*groupSize]...)
		w.text("owner", members[w.random.IntN(Users)])

		w.entry(groups, "cn", fmt.Sprintf("unix%d", number), "posixGroup")
		w.number("gidNumber", 100+number)
		w.text("memberUid", uid(number), uid(number+1))
	}
}

func uid(number int) string { return fmt.Sprintf("user%02d", number) }

func writePerson(w *writer, parent string, number int) string {
	givenNames := []string{"Ada", "Björn", "Chen", "Dmitri", "Élodie", "Farid", "grace"}
	surnames := []string{"Smith", "Smyth", "Müller", "O'Brien", "van der Berg", "Ångström", "SMITH", "Li"}
	given, surname := givenNames[w.random.IntN(len(givenNames))], surnames[w.random.IntN(len(surnames))]

	dn := w.entry(parent, "uid", uid(number), "inetOrgPerson", "posixAccount")
	w.text("cn", given+" "+surname, strings.ToUpper(uid(number)))
	// An alias and an odd case, which must both come back in the schema's spelling.
	w.text("surname", surname)
	w.text("GIVENNAME", given)
	w.text("mail", uid(number)+"@Example.org")
	w.text("telephoneNumber", fmt.Sprintf("+46 46-222 %04d", w.random.IntN(10_000)))
	w.number("uidNumber", 990+number)
	w.number("gidNumber", 100+number/groupSize)
	w.text("homeDirectory", "/home/"+uid(number))
	w.oneOf("loginShell", "/bin/bash", "/bin/Bash", "/usr/bin/zsh")
	if number%2 == 0 {
		w.oneOf("title", "Operator", "Site  Manager", " padded ", "5* (rated)", `back\slash`)
		w.text("manager", "uid="+uid(w.random.IntN(Users))+","+parent)
	}
	if number%3 == 0 {
		w.text("postalAddress", fmt.Sprintf("Box %d$Lund$Sweden", number))
		w.text("x121Address", fmt.Sprintf("2405 %04d", number))
		w.oneOf("l", "Lund", "Genève", "Bari")
	}
	return dn
}

// writeAwkwardNames writes DNs that need escapes, hold UTF-8 or have two values in an RDN.
func writeAwkwardNames(w *writer, parent string) {
	for _, name := range []struct{ rdn, cn string }{
		{`cn=Smith\2C Jo`, "Smith, Jo"},
		{`cn=a\2Bb\3Dc`, "a+b=c"},
		{"cn=Åsa Öberg", "Åsa Öberg"},
		{"cn=Two Values+sn=Other", "Two Values"},
	} {
		w.begin(name.rdn+","+parent, "person")
		w.text("cn", name.cn)
		w.text("sn", "Other")
	}
}
