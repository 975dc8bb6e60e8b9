"""The words by which a column of people's names is told from a column of places, firms or roles.

All are in lower case and without accents. No list is complete, nor need be: a column is judged by the share of its
levels that are known.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names that are better known as places, months or things, such as Virginia, April and Iris, are left out.
GIVEN_NAMES = _words(
    """
    aaron abigail adam aiden alan albert alex alexander alexandra alfred alice alicia alison allison amanda amy andrea
    andrew andy angela ann anna anne annie anthony arthur ashley ava barbara barry ben benjamin bernard beth betty bill
    billy bob bobby bonnie brad brandon brenda brian brittany bruce bryan carl carla carol caroline carolyn catherine
    charles charlie cheryl chloe chris christina christine christopher chuck cindy claire clara colin connor craig
    cynthia dan dana daniel danielle danny darren dave david dawn debbie deborah debra denise dennis derek diana diane
    don donald donna doris dorothy doug douglas dylan ed eddie edith edward eleanor elizabeth ella ellen emily emma
    eric erica erin ethan eve evelyn fiona frances francis frank fred frederick gary george gerald gina gloria grace
    graham greg gregory hannah harold harry heather heidi helen henry howard ian irene isaac isabella jack jacob
    jacqueline jake james jamie jane janet janice jason jeff jeffrey jennifer jenny jeremy jerry jesse jessica jill jim
    jimmy joan joanna joe joel john johnny jon jonathan joseph josh joshua joyce judith judy julia julian julie justin
    karen kate katherine kathleen kathryn kathy katie keith kelly ken kenneth kevin kim kimberly kyle larry laura
    lauren lawrence leo leonard liam linda lisa liz lori louis louise lucas lucy luke margaret maria marie marilyn mark
    martha martin mary matt matthew megan melissa mia michael michelle mike monica nancy natalie nathan neil nicholas
    nick nicole nina noah oliver olivia oscar owen pam pamela patricia patrick paul paula peggy pete peter phil philip
    rachel ralph randy raymond rebecca richard rick rita rob robert roger ron ronald roy russell ruth ryan sally sam
    samantha samuel sandra sara sarah scott sean sharon shawn shirley simon sophia sophie stephanie stephen steve steven
    stuart sue susan ted teresa terry theresa thomas tiffany tim timothy tina todd tom tony tracy trent tyler valerie
    vanessa vera victor vincent walter wayne wendy william zachary zoe
    andreas anja bernd birgit christian claudia dieter dirk felix florian franz fritz gerhard greta hans heike heinz
    helga helmut ingrid jan jens joachim johann johannes jonas jorg josef jurgen karin karl katharina katrin klaus kurt
    lars lea lena leon lukas manfred markus matthias max otto petra ralf renate sabine sebastian stefan susanne
    sven tobias ulrich ursula uwe werner wolfgang
    anders astrid bjorn erik henrik johan nils ole olaf piet sanne willem
    alain amelie andre antoine camille celine chantal claude francois francoise guillaume henri hugo isabelle jacques
    jean jeanne julien laurent luc manon marc mathieu michel nathalie nicolas olivier philippe pierre rene sylvie
    thierry yves
    alberto alejandro alessandro ana antonio beatriz bruno camila carlos carmen chiara cristina daniela diego eduardo
    elena enrique eva fernanda fernando francesca francesco francisco gabriel gabriela giovanni giulia giuseppe ines
    isabel javier joao jorge jose juan juliana lorenzo luca lucia luigi luis luiz manuel marco marcos mariana mario
    marta mateo matteo miguel pablo paolo paulo pedro pilar rafael ramon raul ricardo roberto sergio silvia sofia
    agnieszka aleksandr alexei andrei andrzej boris dmitri dmitry igor irina ivan jakub katarzyna krzysztof marek
    mikhail natalia natasha nikolai olga pavel piotr sergei sergey svetlana tatiana tomas tomasz vladimir
    abdul abdullah ahmad ahmed aisha ali amina amir ayse emre fatima hassan hussein ibrahim karim khalid layla leila
    mariam mehmet mohamed mohammad mohammed muhammad mustafa nadia omar yusuf zeynep
    aarav aditya ajay amit ananya anil anita anjali arjun deepak divya kavita lakshmi neha pooja priya rahul raj rajesh
    ramesh ravi rohan rohit sanjay sunil sunita suresh vijay vikram
    akira haruto hiroshi jing kenji mei ming takashi wei xin yan ying yuki
    amara chidi chinedu emeka kofi kwame ngozi thabo
    """
)
SURNAMES = _words(
    """
    adams allen bailey baker bell bennett brooks brown campbell carter clark collins cook cooper cox davies davis doe
    edwards evans fisher foster gray green hall harris hill howard hughes james jones kelly king lee lewis martin miller
    mitchell moore morgan morris murphy myers parker perry phillips powell reed roberts rogers ross russell scott smith
    stewart sullivan taylor thomas turner walker walsh ward white williams wood wright young
    bauer becker braun fischer hofmann huber keller klein koch krause kruger lange maier mayer meier meyer mueller
    muller richter schafer schmid schmidt schmitt schmitz schneider schroder schulz schwarz wagner weber wolf
    bakker smit visser bernard dubois dupont durand fournier girard lambert laurent lefebvre leroy moreau petit roux
    almeida alves castro costa cruz diaz ferreira flores garcia lopes morales moreno oliveira ortiz pereira ramos reyes
    rivera rodrigues romero ruiz santos silva souza torres bianchi colombo conti esposito ferrari greco ricci romano
    rossi russo cohen horvat kovacs kowalczyk levy nagy novak nowak demir kaya yilmaz haddad hassan hussain khan rahman
    das gupta iyer kumar mehta nair patel rao reddy shah sharma singh verma chan chen cho choi huang kim li lin liu
    nguyen park pham tran wang wong wu yang zhang zhao zhou ito kobayashi nakamura sato suzuki takahashi tanaka watanabe
    yamamoto adeyemi diallo mensah okafor okoro
    """
)
SURNAME_SHAPE = re.compile(
    r"(mc|o')\w{3,}|\w{3,}(son|sen|mann|stein|ez|ski|ska|sky|wicz|vich|enko|escu|poulos|oglu|ov|ova|ev|eva)"
    r"|\w{2,}(ов|ова|ев|ева|ин|ина|енко|вич|вна)"
    r"|[王李张張刘劉陈陳杨楊黄黃赵吴周徐孙马朱胡郭何林김이박최정강조윤]\w{1,2}"
    r"|(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤)\w{0,3}"
)
TITLES = _words("mr mrs ms miss mx dr dra prof sir herr frau mme mlle sra srta dott")

# Words of a header.
NAME_HEADERS = _words(
    """
    firstname lastname surname forename fullname givenname familyname middlename maidenname vorname nachname
    familienname prenom apellido apellidos cognome sobrenome voornaam achternaam nazwisko imie фамилия фио 姓名 氏名
    """
)
LOGIN_HEADERS = _words("username login logon userlogin loginname screenname handle benutzername")
PHONE_HEADERS = _words("phone telephone tel mobile cellphone fax msisdn telefon telefono telefone handy телефон")
PERSON_HEADERS = _words(
    """
    adviser advisor analyst approver artist assignee attorney author banker broker cashier caseworker clerk clinician
    coach consultant dentist director doctor employee engineer examiner inspector instructor interviewer judge lawyer
    manager nurse officer patient person physician player professor recruiter rep representative reviewer salesman
    contestant executive senator salesperson salesrep student supervisor surgeon teacher technician therapist
    trainer tutor underwriter
    arzt bearbeiter berater betreuer lehrer mitarbeiter sachbearbeiter verkaufer vertreter medecin conseiller vendeur
    responsable empleado gerente medico paciente vendedor funcionario medewerker менеджер сотрудник врач 担当者
    """
)
# These head firms and things as often as people.
PARTY_HEADERS = _words(
    """
    name names customer client contact owner user member agent driver operator seller buyer guest host lead
    applicant borrower candidate holder payee provider recipient reporter sender speaker staff tenant who by to
    kunde kundenname benutzer nom nombre nome naam cliente usuario utilisateur klant имя клиент 客户 名前
    """
)
THING_HEADERS = _words(
    """
    airport area borough branch brand breed business campus car category channel city class college company country
    county department dept designer destination district education employer ethnicity firm gender grade group hospital
    hotel hurricane industry item job language level location make manufacturer model nationality neighborhood
    neighbourhood occupation office organisation organization origin park place plan position product profession
    province race rank rating region role school segment sex site specialty speciality species state station status
    store storm street suburb supplier team tier title town type university variety vendor venue ward
    firma land marke ort produkt stadt marque pays produit ville ciudad empresa marca pais producto
    """
)

# Words that no person's name has: answers, roles, segments, firms and places.
ORDINARY_WORDS = _words(
    """
    yes no true false none not other others unknown unassigned missing both all any same ja nein oui non si and or of
    the for with in male female man woman men women boy girl adult child mother father parent spouse self friend family
    low medium high good bad poor fair average excellent very never sometimes often always agree disagree neutral
    satisfied small large new old existing returning current former active inactive regular premium basic standard gold
    silver internal external private public retail wholesale corporate consumer business online direct local remote
    first second third full part time temporary permanent control treatment system auto automatic manual web app email
    phone mobile password google admin guest anonymous senior junior chief head lead assistant associate deputy vice
    general executive president manager director officer supervisor engineer analyst specialist consultant intern
    trainee staff employee worker owner agent doctor nurse surgeon physician resident professor lecturer teacher student
    graduate undergraduate sales marketing finance support service services operations hr it legal team department
    inc ltd llc llp plc corp corporation co company gmbh ag kg sa srl bv group holdings partners sons bank insurance
    industries systems solutions technologies motors foods airlines store shop market hotel hospital clinic school
    college university institute center centre church club north south east west northern southern eastern western
    central city county district island islands lake river valley bay beach street road avenue square airport station
    asian hispanic black blue red yellow fort port mount san santa sao saint st los las united republic
    """
)
ORDINARY_ENDING = re.compile(r"\w{3,}(ist|ician|ology|iatry|ics|tion|ment|ity|ive|ical|ness|ized)")
SHARED_MAILBOXES = _words(
    "accounts admin billing careers contact hello help hr info jobs marketing news newsletter no-reply noreply office "
    "orders sales service support team"
)
